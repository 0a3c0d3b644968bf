//! A command as the host has read it.

use serde::Deserialize;

use crate::path::normalise;

/// One word, with its quoting removed.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct Word {
    /// The word. `$HOME` is written `~`, and any other expansion that is not known stays as it was written.
    pub text: String,
    /// False if part of it is only decided when the command runs, as in `$X` or `$(ls)`.
    pub known: bool,
    /// Whether it holds an unquoted `*`, `?` or `[`, and so may stand for many paths.
    pub glob: bool,
}

/// One simple command, wherever it stands in the shell text. The fields are in the order of `commands-json`.
#[derive(Clone, Debug, Deserialize)]
pub struct Command {
    program: Word,
    args: Vec<Word>,
    wrappers: Vec<String>,
    assignments: Vec<(String, Word)>,
    reads: Vec<Word>,
    writes: Vec<Word>,
    folder: Option<String>,
}

impl Command {
    /// The program as it was named. Its text is empty where there are only assignments or redirections.
    pub fn program(&self) -> Word {
        self.program.clone()
    }

    /// The words after the program.
    pub fn args(&self) -> Vec<Word> {
        self.args.clone()
    }

    /// The programs that were looked through to reach it, such as `sudo`, outermost first.
    pub fn wrappers(&self) -> Vec<String> {
        self.wrappers.clone()
    }

    /// The variables that are set for it.
    pub fn assignments(&self) -> Vec<(String, Word)> {
        self.assignments.clone()
    }

    /// The files that redirections read, as normalised paths.
    pub fn reads(&self) -> Vec<Word> {
        self.reads.clone()
    }

    /// The files that redirections write, apart from `/dev/null` and the standard streams.
    pub fn writes(&self) -> Vec<Word> {
        self.writes.clone()
    }

    /// The path that `text` names where this command runs. None if that depends on a folder that is not known.
    pub fn path(&self, text: &str) -> Option<String> {
        let is_known = self.folder.is_some() || text.starts_with(['/', '~']);
        is_known.then(|| normalise(text, self.folder.as_deref()))
    }
}
