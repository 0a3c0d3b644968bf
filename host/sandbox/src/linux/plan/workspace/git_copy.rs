//! A repository's configuration, as a copy that commands can change.
//!
//! Git replaces that file whenever it records a branch's upstream. So the sandbox shows a link to a
//! copy, which the user's own git never reads. Of the changes, only upstreams are copied back.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::git;
use super::git_user::{HostGit, Setting};

pub(super) struct ConfigCopy {
    real: PathBuf,
    copy: PathBuf,
    /// What the copy began as.
    first: String,
}

impl ConfigCopy {
    /// Writes the copy, and at `link` a link to it.
    pub fn new(real: &Path, first: String, copy: PathBuf, link: &Path) -> io::Result<Self> {
        fs::write(&copy, &first)?;
        symlink(&copy, link)?;
        Ok(Self { real: real.into(), copy, first })
    }

    /// The repository's own folder.
    pub fn repository(&self) -> &Path {
        self.real.parent().unwrap_or(&self.real)
    }

    /// Copies the changed upstreams to the real configuration, and warns of other changes. Call it once
    /// no command is left.
    pub fn copy_back_upstreams(&self, git: &HostGit) {
        // A command may have left a link on the way to the copy.
        let has_no_links = git::has_no_links(&self.copy);
        let Some(last) = git::read(&self.copy).filter(|last| has_no_links && *last != self.first)
        else {
            return;
        };
        let Some((before, after)) = git.parse(&self.first).zip(git.parse(&last)) else { return };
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
        let changes = removed
            .map(|it| (it, None))
            .chain(after.difference(&before).map(|it| (it, Some(&*it.1))));
        for (setting, value) in changes {
            if !(is_upstream(setting) && git.set(&self.real, &setting.0, value)) {
                dropped.push(&setting.0);
            }
        }
        if !dropped.is_empty() {
            tracing::warn!(
                "{:?} keeps only branches' upstreams, and not the sandbox's changes to {dropped:?}.",
                self.real
            );
        }
    }
}
