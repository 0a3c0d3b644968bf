//! Sets aside hooks and settings in the git folders that had no mirror: those that commands have made, those that the
//! search passes over, and all of them where nothing can be mounted.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::git::{HOOKS_AND_SETTINGS, is_git_folder, read};
use super::git_config;
use super::git_mirror::{DATA, OPERATIONS};
use crate::linux::plan::view::{Access, View};

pub(crate) struct GitSweep<'a> {
    pub view: &'a View,
    /// The git folders of which commands had only a copy.
    pub mirrored: Vec<PathBuf>,
    /// When the sandbox was made, by the file system's clock, in seconds.
    pub since: i64,
}

impl GitSweep<'_> {
    /// Searches all of `root`, following no link. Call it once no command is left.
    pub fn run(&self, root: &Path) {
        let mut folders = vec![root.to_owned()];
        while let Some(folder) = folders.pop() {
            let (mut inner, mut has_head) = (Vec::new(), false);
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                has_head |= entry.file_name() == "HEAD";
                inner.extend(entry.file_type().is_ok_and(|it| it.is_dir()).then(|| entry.path()));
            }
            if (folder.ends_with(".git") || has_head && is_git_folder(&folder))
                && !self.is_mirrored(&folder)
            {
                self.suspects(&folder).iter().for_each(|path| set_aside(path));
            }
            folders.extend(inner.into_iter().filter(|it| self.view.access(it) == Access::Write));
        }
    }

    /// Whether only checked files have come into `folder`.
    fn is_mirrored(&self, folder: &Path) -> bool {
        let takes_any_name = |part| DATA.iter().chain(&OPERATIONS).any(|it| part == *it);
        self.mirrored
            .iter()
            .any(|it| folder.strip_prefix(it).is_ok_and(|inner| !inner.iter().any(takes_any_name)))
    }

    fn suspects(&self, git: &Path) -> Vec<PathBuf> {
        let hooks = git.join("hooks");
        let is_live = |hook: &PathBuf| hook.extension().is_none_or(|it| it != "sample");
        let live = fs::read_dir(&hooks).into_iter().flatten().flatten().map(|it| it.path());
        let live: Vec<_> = live.filter(is_live).collect();
        let is_new = |path: &Path| path.symlink_metadata().is_ok_and(|it| it.ctime() >= self.since);
        let is_suspect = |path: &PathBuf| {
            // The folder counts, since an old file may only now have become a repository's.
            let is_changed = is_new(git) || is_new(path) || live.iter().any(|hook| is_new(hook));
            let is_harmless = || match read(path) {
                _ if *path == hooks => live.is_empty() && !path.is_symlink(),
                Some(text) if path.ends_with("commondir") => is_worktree(git, &text),
                text => text.is_some_and(|text| git_config::runs_nothing(&text)),
            };
            let is_writable = self.view.access(path) == Access::Write;
            path.symlink_metadata().is_ok() && is_writable && is_changed && !is_harmless()
        };
        HOOKS_AND_SETTINGS.into_iter().map(|name| git.join(name)).filter(is_suspect).collect()
    }
}

/// Whether it is as `git worktree add` leaves it, inside a repository that is itself examined.
fn is_worktree(git: &Path, commondir: &str) -> bool {
    let worktrees = git.parent().filter(|it| it.ends_with("worktrees"));
    commondir == "../..\n" && worktrees.and_then(Path::parent).is_some_and(is_git_folder)
}

pub(super) fn set_aside(path: &Path) {
    let name = |number| PathBuf::from(format!("{}.untrusted-{number}", path.display()));
    let free = (1..u32::MAX).map(name).find(|it| it.symlink_metadata().is_err());
    let free = free.unwrap_or_default();
    match fs::rename(path, &free) {
        Ok(()) => tracing::warn!(
            "{path:?} was written in the sandbox, and could make git run a program or uncover a secret. It is now \
             {free:?}. Read it before you rename it back."
        ),
        Err(error) => tracing::error!(
            "{path:?} was written in the sandbox, could make git run a program, and cannot be \
             set aside ({error}). Read it before you run git."
        ),
    }
}
