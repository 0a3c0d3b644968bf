//! What is found in shell text. `wit/shell.wit` gives each part's contract.

use crate::normalise;

/// All that some shell text may run.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// Its simple commands, in the order written.
    pub commands: Vec<Command>,
    /// A phrase for each thing that it may run besides.
    pub unknowns: Vec<String>,
}

/// One simple command.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Command {
    /// The program as it was named.
    pub program: Word,
    /// The words after it.
    pub args: Vec<Word>,
    /// The programs that were looked through to reach it, outermost first.
    pub wrappers: Vec<String>,
    /// The variables that are set for it.
    pub assignments: Vec<(String, Word)>,
    /// The paths that redirections read.
    pub reads: Vec<Word>,
    /// The paths that redirections write.
    pub writes: Vec<Word>,
    /// The folder that it runs in, if that is known.
    pub directory: Option<String>,
}

/// One word, with its quoting removed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Word {
    /// The word.
    pub text: String,
    /// Whether all of it is known before the command runs.
    pub known: bool,
    /// Whether it may stand for many paths.
    pub glob: bool,
}

impl Command {
    /// The path that `text` names where this command runs.
    pub fn path(&self, text: &str) -> Option<String> {
        let directory = self.directory.as_deref();
        (directory.is_some() || text.starts_with(['/', '~'])).then(|| normalise(text, directory))
    }

    /// The program without its folder.
    pub(crate) fn name(&self) -> &str {
        self.program.text.rsplit('/').next().unwrap_or_default()
    }

    /// Roughly the bytes that it holds.
    pub(crate) fn size(&self) -> usize {
        let values = self.assignments.iter().map(|(_, value)| value);
        let words = self
            .args
            .iter()
            .chain(&self.reads)
            .chain(&self.writes)
            .chain(values)
            .chain([&self.program]);
        let names = self
            .assignments
            .iter()
            .map(|(name, _)| name)
            .chain(&self.wrappers)
            .chain(&self.directory);
        words.map(|word| &word.text).chain(names).map(|text| text.len() + 8).sum()
    }
}

impl Word {
    pub(crate) fn literal(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: true, glob: false }
    }

    pub(crate) fn unknown(text: impl Into<String>) -> Self {
        Self { text: text.into(), known: false, glob: false }
    }

    /// A part of this word, which is no better known than the whole.
    pub(crate) fn part(&self, text: &str) -> Self {
        Self { text: text.into(), ..*self }
    }

    /// The words with spaces between, as `eval` joins them.
    pub(crate) fn join(words: &[Self]) -> Self {
        Self {
            text: words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" "),
            known: words.iter().all(|word| word.known),
            glob: words.iter().any(|word| word.glob),
        }
    }
}
