//! The `shell` interface.

use std::sync::Arc;

use checkrein_model::Action;
use wasmtime::Result;
use wasmtime::component::Resource;

use super::wit::shell::Word;
use super::{PolicyGuest, wit};

/// The host's side of a `command` handle.
pub struct Command {
    pub action: Arc<Action>,
    pub index: usize,
}

impl PolicyGuest {
    fn command(&self, handle: &Resource<Command>) -> Result<&checkrein_shell::Command> {
        let Command { action, index } = self.table.get(handle)?;
        Ok(&action.shell().commands[*index])
    }
}

fn word(word: &checkrein_shell::Word) -> Word {
    Word { text: word.text.clone(), known: word.known, glob: word.glob }
}

/// The text of `commands-json`.
pub fn to_json(commands: &[checkrein_shell::Command]) -> serde_json::Result<String> {
    fn word(word: &checkrein_shell::Word) -> (&str, bool, bool) {
        (&word.text, word.known, word.glob)
    }
    let parts = commands.iter().map(|it| {
        let [args, reads, writes] =
            [&it.args, &it.reads, &it.writes].map(|all| Vec::from_iter(all.iter().map(word)));
        let assignments =
            Vec::from_iter(it.assignments.iter().map(|(name, value)| (name, word(value))));
        (word(&it.program), args, &it.wrappers, assignments, reads, writes, &it.directory)
    });
    serde_json::to_string(&Vec::from_iter(parts))
}

impl wit::shell::Host for PolicyGuest {}

impl wit::shell::HostCommand for PolicyGuest {
    fn program(&mut self, command: Resource<Command>) -> Result<Word> {
        Ok(word(&self.command(&command)?.program))
    }

    fn args(&mut self, command: Resource<Command>) -> Result<Vec<Word>> {
        Ok(self.command(&command)?.args.iter().map(word).collect())
    }

    fn wrappers(&mut self, command: Resource<Command>) -> Result<Vec<String>> {
        Ok(self.command(&command)?.wrappers.clone())
    }

    fn assignments(&mut self, command: Resource<Command>) -> Result<Vec<(String, Word)>> {
        Ok(self
            .command(&command)?
            .assignments
            .iter()
            .map(|(name, value)| (name.clone(), word(value)))
            .collect())
    }

    fn reads(&mut self, command: Resource<Command>) -> Result<Vec<Word>> {
        Ok(self.command(&command)?.reads.iter().map(word).collect())
    }

    fn writes(&mut self, command: Resource<Command>) -> Result<Vec<Word>> {
        Ok(self.command(&command)?.writes.iter().map(word).collect())
    }

    fn path(&mut self, command: Resource<Command>, text: String) -> Result<Option<String>> {
        Ok(self.command(&command)?.path(&text))
    }

    fn drop(&mut self, command: Resource<Command>) -> Result<()> {
        self.table.delete(command)?;
        Ok(())
    }
}
