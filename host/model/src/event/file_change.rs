//! What has happened to the workspace's files.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use similar::TextDiff;

use crate::{ToolCall, prefix};

/// The most that is kept of one file's diff, in characters, and of all of an event's, in bytes.
const MAX_DIFF_CHARS: usize = 64 << 10;
const MAX_DIFFS_BYTES: usize = 512 << 10;
const DIFF_TIMEOUT: Duration = Duration::from_millis(200);

/// The changes between two checkpoints.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// In the order of their paths.
    pub changes: Vec<ChangedFile>,
    /// The call that made them. There is none for a background job's.
    #[serde(skip)]
    pub call: Option<ToolCall>,
}

/// What became of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ChangeKind {
    /// It is a new file.
    Created,
    /// Its content or its mode is another.
    Changed,
    /// It is gone.
    Removed,
    /// It is a file that had another name.
    Renamed,
    /// It is now a symbolic link, or one that leads elsewhere.
    Linked,
    /// It has the same content, and can now be run.
    MadeExecutable,
}

impl ChangeKind {
    /// In words.
    pub fn words(self) -> &'static str {
        match self {
            Self::Created => "created",
            Self::Changed => "changed",
            Self::Removed => "removed",
            Self::Renamed => "renamed",
            Self::Linked => "linked",
            Self::MadeExecutable => "made executable",
        }
    }
}

/// One path's change. Its texts are no part of the event's `data`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ChangedFile {
    /// The absolute path.
    pub path: String,
    /// What became of it.
    pub kind: ChangeKind,
    /// The path that it had, if it was renamed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// A link's text.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    /// Whether it can be run, and could not before.
    #[serde(default)]
    pub made_executable: bool,
    /// Its bytes, or those that it had if it was removed.
    #[serde(default)]
    pub size: u64,
    /// Whether git would commit it: it is in a repository, and is not ignored.
    #[serde(default = "yes")]
    pub tracked: bool,
    /// Whether git ignores it.
    #[serde(default)]
    pub ignored: bool,
    /// Whether it can be put back.
    #[serde(default = "yes")]
    pub restorable: bool,
    /// Whether a person has approved a call that named it.
    #[serde(default)]
    pub approved: bool,
    /// Whether it only returns to a version from before: a commit's, or one that this run has already seen.
    #[serde(default)]
    pub known: bool,
    /// Its text before, if that is at hand.
    #[serde(default, skip_serializing)]
    pub before: Option<String>,
    /// Its text after, if that is at hand.
    #[serde(default, skip_serializing)]
    pub after: Option<String>,
    /// The hunks of a unified diff, if both sides are text.
    #[serde(default, skip_serializing)]
    pub diff: Option<String>,
}

fn yes() -> bool {
    true
}

impl ChangedFile {
    /// A change of which nothing more is known.
    pub fn new(path: String, kind: ChangeKind) -> Self {
        let (from, target, before, after, diff) = Default::default();
        Self {
            path,
            kind,
            from,
            target,
            made_executable: false,
            size: 0,
            tracked: true,
            ignored: false,
            restorable: true,
            approved: false,
            known: false,
            before,
            after,
            diff,
        }
    }

    /// Its whole diff, from its texts.
    pub fn whole_diff(&self) -> Option<String> {
        let before = self.before.as_deref().or((self.kind == ChangeKind::Created).then_some(""))?;
        let after = self.after.as_deref().or((self.kind == ChangeKind::Removed).then_some(""))?;
        Some(
            TextDiff::configure()
                .timeout(DIFF_TIMEOUT)
                .diff_lines(before, after)
                .unified_diff()
                .to_string(),
        )
    }

    /// What happened, in one line, with its paths relative to `folder` if they lie there.
    pub fn line(&self, folder: &str) -> String {
        let short = |path: &'_ str| {
            path.strip_prefix(folder)
                .and_then(|it| it.strip_prefix('/'))
                .filter(|_| !folder.is_empty())
                .unwrap_or(path)
                .to_owned()
        };
        let from = self.from.iter().map(|from| format!("{} to ", short(from)));
        let target = self.target.iter().map(|target| format!(" to {target}"));
        let executable = (self.made_executable && self.kind != ChangeKind::MadeExecutable)
            .then(|| " (executable)".into());
        [format!("{} ", self.kind.words())]
            .into_iter()
            .chain(from)
            .chain([short(&self.path)])
            .chain(target)
            .chain(executable)
            .collect()
    }
}

impl FileChange {
    /// Puts the changes in order, and gives each that has texts its diff. A long one is cut at a line, since half of a
    /// secret would not be masked.
    pub fn new(mut changes: Vec<ChangedFile>, call: Option<ToolCall>) -> Self {
        changes.sort_by(|a, b| a.path.cmp(&b.path));
        let mut bytes = 0;
        for file in changes.iter_mut().filter(|it| it.diff.is_none()) {
            let whole = (bytes < MAX_DIFFS_BYTES).then(|| file.whole_diff()).flatten();
            file.diff = whole.map(|whole| match prefix(&whole, MAX_DIFF_CHARS) {
                all if all.len() == whole.len() => whole,
                start => format!(
                    "{}\n\\ The rest is too long to show.\n",
                    start.rsplit_once('\n').unwrap_or_default().0
                ),
            });
            bytes += file.diff.as_ref().map_or(0, String::len);
        }
        Self { changes, call }
    }

    /// The change of one path.
    pub fn file(&self, path: &str) -> Option<&ChangedFile> {
        self.changes
            .binary_search_by(|it| it.path.as_str().cmp(path))
            .ok()
            .map(|at| &self.changes[at])
    }

    /// The deepest folder that holds every path.
    pub fn common_folder(&self) -> &str {
        let mut paths = self.changes.iter().flat_map(|it| it.from.iter().chain([&it.path]));
        let first = paths.next().map_or("", |it| it.rsplit_once('/').unwrap_or_default().0);
        paths.fold(first, |mut folder, path| {
            while !folder.is_empty()
                && !path.strip_prefix(folder).is_some_and(|rest| rest.starts_with('/'))
            {
                folder = folder.rsplit_once('/').unwrap_or_default().0;
            }
            folder
        })
    }
}

/// The policies' refusal of changes to files.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RefusedFiles {
    /// Who refuses, and why.
    pub objection: crate::Objection,
    /// The paths to put back. With none, all are.
    pub paths: Vec<String>,
}
