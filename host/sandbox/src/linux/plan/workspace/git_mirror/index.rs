//! Merges two indexes that have both changed. Even `git status` rewrites one, so neither can simply win.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Seek};
use std::path::Path;

use super::super::git_user::HostGit;

/// Gives the index at `users` the entries that the one at `agents` has changed since `base`. Both lie in `git_folder`,
/// and `agents` is overwritten.
pub(super) fn merge(
    git: &HostGit,
    git_folder: &Path,
    base: Option<&File>,
    agents: &Path,
    users: &Path,
) -> io::Result<()> {
    let unreadable = || io::Error::other("git cannot read it");
    let list =
        || git.on_index(git_folder, agents, "ls-files --stage -z", b"").ok_or_else(unreadable);
    let now = list()?;
    let before = match base {
        Some(mut base) => {
            std::fs::remove_file(agents)?;
            base.rewind()?;
            io::copy(&mut base, &mut File::create_new(agents)?)?;
            list()?
        }
        None => Vec::new(),
    };
    // Each is `MODE ID STAGE\tPATH\0`. A path has several during a conflict, and mode 0 removes them all.
    let [before, now] =
        [&before, &now].map(|all| BTreeSet::from_iter(all.split_inclusive(|byte| *byte == 0)));
    let (mut input, mut changed) = (Vec::new(), BTreeSet::new());
    for entry in before.symmetric_difference(&now) {
        changed.insert(path_of(entry));
        input.extend(b"0".iter().chain(entry.iter().skip_while(|byte| **byte != b' ')));
    }
    input.extend(now.iter().filter(|entry| changed.contains(path_of(entry))).copied().flatten());
    match input.is_empty() {
        true => Ok(()),
        false => git
            .on_index(git_folder, users, "update-index -z --index-info", &input)
            .map(drop)
            .ok_or_else(unreadable),
    }
}

fn path_of(entry: &[u8]) -> &[u8] {
    entry.splitn(2, |byte| *byte == b'\t').nth(1).unwrap_or_default()
}
