//! Of the sandbox's changes to a repository's configuration, only branches' upstreams reach the user's.

use std::path::Path;

use super::super::git_user::{HostGit, Setting};

/// Sets in the file `real` the upstreams that differ between two texts, and warns of other differences.
pub(super) fn copy_back(git: &HostGit, real: &Path, first: &str, last: &str) {
    if first == last {
        return;
    }
    let Some((before, after)) = git.parse(first).zip(git.parse(last)) else { return };
    let is_remote = |name: &str| {
        name == "." || before.iter().any(|(it, _)| *it == format!("remote.{name}.url"))
    };
    let is_upstream = |(name, value): &Setting| match name
        .strip_prefix("branch.")
        .and_then(|it| it.rsplit_once('.'))
    {
        Some((_, "remote")) => is_remote(value),
        Some((_, "merge")) => value.starts_with("refs/"),
        _ => false,
    };
    let mut dropped = Vec::new();
    let removed =
        before.difference(&after).filter(|(name, _)| after.iter().all(|(it, _)| it != name));
    let changes =
        removed.map(|it| (it, None)).chain(after.difference(&before).map(|it| (it, Some(&*it.1))));
    for (setting, value) in changes {
        if !(is_upstream(setting) && git.set(real, &setting.0, value)) {
            dropped.push(&setting.0);
        }
    }
    if !dropped.is_empty() {
        tracing::warn!(
            "{real:?} keeps only branches' upstreams, and not the sandbox's changes to {dropped:?}."
        );
    }
}
