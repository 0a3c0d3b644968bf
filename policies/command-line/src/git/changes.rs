//! Where a git command changes files.

use checkrein_sdk::shell::{Options, Word};

use super::{Git, onward};
use crate::words::is_among;

const CHANGING: &str = "add am apply checkout cherry-pick clean clone commit init merge mv pull rebase reset \
    restore revert rm stash switch worktree";

pub(super) fn may_change_files(subcommand: &str) -> bool {
    is_among(subcommand, CHANGING)
}

impl Git {
    /// The folders whose files, index or commits it changes, as written.
    pub fn changed_folders(&self) -> Vec<Word> {
        let valued =
            ["-b", "-B", "--branch", "--depth", "-o", "--origin", "-c", "--config", "--reason"];
        let split = Options::parse(&self.args, &valued);
        let action = self.action().map(|action| action.text).unwrap_or_default();
        let named: Vec<&Word> = match (self.subcommand.as_str(), action.as_str()) {
            (subcommand, _) if !may_change_files(subcommand) => return Vec::new(),
            ("stash" | "worktree", "list" | "show") => return Vec::new(),
            ("clean" | "add" | "rm" | "mv", _) if split.has(&["-n", "--dry-run"]) => {
                return Vec::new();
            }
            ("apply", _)
                if split.has(&["--check", "--stat", "--numstat"]) && !split.has(&["--apply"]) =>
            {
                return Vec::new();
            }
            ("init", _) => split.operands.iter().collect(),
            ("clone", _) | ("worktree", "add" | "move" | "remove") => {
                split.operands.iter().skip(1).collect()
            }
            _ => Vec::new(),
        };
        if named.is_empty() {
            return vec![
                self.work_tree
                    .clone()
                    .or_else(|| self.folder.clone())
                    .unwrap_or_else(|| Word::literal(".")),
            ];
        }
        named.into_iter().map(|path| onward(self.folder.as_ref(), path)).collect()
    }
}
