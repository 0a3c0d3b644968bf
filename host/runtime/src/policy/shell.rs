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
