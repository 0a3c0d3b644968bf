//! Lets git work, and keeps the files that name programs for it to run as they are.

use std::fs;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::git_config;
use crate::linux::plan::view::{Access, View};

/// The most that is read of one of git's own files.
const MAX_BYTES: u64 = 1 << 20;

pub(super) struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// Where this working tree's index is.
    pub own: PathBuf,
    /// Where the objects, the hooks and the configuration are. A linked worktree shares them.
    pub common: PathBuf,
}

impl Repository {
    /// Whether `view` keeps a part of the working tree read-only.
    pub fn has_read_only_files(&self, view: &View) -> bool {
        let git = self.top.join(".git");
        let mut read_only = view.rules.iter().filter(|(_, access)| **access == Access::Read);
        view.access(&self.top) == Access::Read
            || read_only.any(|(path, _)| path.starts_with(&self.top) && !path.starts_with(&git))
    }

    /// The repository that `workspace` lies in. One that holds `home` is no project's.
    pub fn around(workspace: &Path, home: Option<&Path>) -> Option<Self> {
        let top = workspace.ancestors().find(|it| it.join(".git").symlink_metadata().is_ok())?;
        let holds_home = home.is_some_and(|home| home.starts_with(top));
        Self::at(top).filter(|it| top == workspace || !holds_home && it.own.join("HEAD").is_file())
    }

    /// A `.git` file can name any folder, so it is believed only if that folder names it back.
    pub fn at(top: &Path) -> Option<Self> {
        let git = top.join(".git");
        if git.symlink_metadata().ok()?.is_dir() {
            return Some(Self { top: top.into(), own: git.clone(), common: git });
        }
        let follow = |from: &Path, text: &str| from.join(text.trim()).canonicalize().ok();
        let own = follow(top, read(&git)?.strip_prefix("gitdir:")?)?;
        let common = match read(&own.join("gitdir")) {
            Some(back) => {
                let worktrees = own.parent().filter(|it| it.ends_with("worktrees"))?;
                let common = worktrees.parent().filter(|it| it.join("HEAD").is_file())?;
                (follow(&own, &back)? == git && !own.starts_with(top)).then(|| common.to_owned())?
            }
            None => {
                let config = read(&own.join("config"))?;
                let back = config.lines().find_map(|it| it.trim().strip_prefix("worktree ="))?;
                (follow(&own, back)? == top).then(|| own.clone())?
            }
        };
        Some(Self { top: top.into(), own, common })
    }

    /// Makes the hooks and the configuration read-only, since git runs what these files name, outside
    /// the sandbox, the next time that the user calls it. Gives those that cannot be kept read-only.
    pub fn protect(&self, view: &mut View) -> Vec<PathBuf> {
        let (hooks, config) = (self.common.join("hooks"), self.common.join("config"));
        if view.access(&self.common) != Access::Write {
            return Vec::new();
        }
        // Only what exists can be mounted on.
        let _ = fs::create_dir(&hooks);
        let _ = File::create_new(&config);
        let worktrees = fs::read_dir(self.common.join("worktrees")).into_iter().flatten().flatten();
        for folder in worktrees.map(|entry| entry.path()).chain([self.common.clone()]) {
            for name in ["commondir", "gitdir", "config.worktree"] {
                view.protect(&folder.join(name));
            }
        }
        for included in git_config::included(&read(&config).unwrap_or_default()) {
            view.protect(&self.common.join(included));
        }
        // A submodule that is not checked out keeps its folder here.
        let mut modules = vec![self.common.join("modules")];
        while let Some(folder) = modules.pop() {
            if folder.is_symlink() {
                continue;
            }
            if is_git_folder(&folder) {
                ["hooks", "config"].iter().for_each(|name| view.protect(&folder.join(name)));
                modules.push(folder.join("modules"));
            } else {
                modules.extend(
                    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()),
                );
            }
        }
        let mut exposed = vec![hooks, config];
        exposed.iter().for_each(|file| view.protect(file));
        exposed.retain(|file| !file.symlink_metadata().is_ok_and(|it| !it.is_symlink()));
        exposed
    }
}

/// Whether git would take it for a repository's own folder.
pub(super) fn is_git_folder(folder: &Path) -> bool {
    let has = |name| folder.join(name).symlink_metadata().is_ok();
    has("HEAD") && (has("objects") || has("commondir"))
}

pub(super) fn read(file: &Path) -> Option<String> {
    let mut text = String::new();
    let file = file.symlink_metadata().ok()?.is_file().then(|| File::open(file))?.ok()?;
    let length = file.take(MAX_BYTES).read_to_string(&mut text).ok()?;
    ((length as u64) < MAX_BYTES).then_some(text)
}

/// Whether no link is on the way to `path`, so that a command cannot have made it lead elsewhere.
pub(super) fn has_no_links(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}
