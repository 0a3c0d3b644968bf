//! The files of a `file_change`.

use serde::Deserialize;

use crate::host::{effects, event};
use crate::{Event, Result};

/// What became of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ChangeKind {
    /// It is a new file.
    Created,
    /// It is gone.
    Removed,
    /// It is a file that had another name.
    Renamed,
    /// It is now a symbolic link, or one that leads elsewhere.
    Linked,
    /// It has the same content, and can now be run.
    MadeExecutable,
    /// Its content or its mode is another. A kind that only a later host knows reads as this.
    #[serde(other)]
    Changed,
}

/// One path's change. Its texts are fetched when they are asked for.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct ChangedFile {
    /// The absolute path.
    pub path: String,
    /// What became of it.
    pub kind: ChangeKind,
    /// The path that it had, if it was renamed.
    pub from: Option<String>,
    /// A link's text.
    pub target: Option<String>,
    /// Whether it can be run, and could not before.
    pub made_executable: bool,
    /// Its bytes, or those that it had if it was removed.
    pub size: u64,
    /// Whether git would commit it: it is in a repository, and is not ignored.
    pub tracked: bool,
    /// Whether git ignores it.
    pub ignored: bool,
    /// Whether it can be put back.
    pub restorable: bool,
    /// Whether a person has approved a call that named it.
    pub approved: bool,
    /// Whether it only returns to a version from before: a commit's, or one that this run has already seen.
    pub known: bool,
}

impl ChangedFile {
    /// Its path, and the one that it had if it was renamed.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        [&self.path].into_iter().chain(&self.from).map(String::as_str)
    }

    /// Its text before, if that was UTF-8 of at most 1 MiB.
    pub fn before(&self) -> Option<String> {
        event::file_before(&self.path)
    }

    /// Its text now, with the same limits.
    pub fn after(&self) -> Option<String> {
        event::file_after(&self.path)
    }

    /// The hunks of its unified diff. A long one is cut.
    pub fn diff(&self) -> Option<String> {
        event::file_diff(&self.path)
    }

    /// Beside an ASK or a DENY, says that the verdict is about this file. Files that none names are then kept.
    pub fn refuse(&self) {
        effects::refuse_file(&self.path);
    }
}

#[derive(Deserialize)]
struct FileChange {
    changes: Vec<ChangedFile>,
}

impl Event {
    /// The files of a `file_change`, in the order of their paths. Any other event has none.
    pub fn changes(&self) -> Result<Vec<ChangedFile>> {
        match self.phase() {
            crate::Phase::FileChange => Ok(self.data::<FileChange>()?.changes),
            _ => Ok(Vec::new()),
        }
    }
}
