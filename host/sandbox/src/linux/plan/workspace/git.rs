//! A repository, and where its git folders are.

use std::fs;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::linux::plan::view::{Access, View};

/// The most that is read of one of git's own files.
const MAX_BYTES: u64 = 1 << 20;

/// The entries of a git folder from which git takes hooks and settings, or the place of those.
pub(super) const HOOKS_AND_SETTINGS: [&str; 4] =
    ["commondir", "config", "config.worktree", "hooks"];

pub(super) struct Repository {
    /// The top of the working tree.
    pub top: PathBuf,
    /// Where this working tree's index is.
    pub own: PathBuf,
    /// Where the objects, the hooks and the configuration are. A linked worktree shares them.
    pub common: PathBuf,
}

impl Repository {
    /// Whether `view` keeps a part of the working tree read-only, other than `submodules`.
    pub fn has_read_only_files(&self, view: &View, submodules: &[PathBuf]) -> bool {
        let git = self.top.join(".git");
        let is_own = |path: &PathBuf| {
            path.starts_with(&self.top) && !path.starts_with(&git) && !submodules.contains(path)
        };
        view.access(&self.top) == Access::Read
            || view.rules.iter().any(|(path, access)| *access == Access::Read && is_own(path))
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

    /// Its git folders: the common one, this working tree's own, and those of the submodules in them.
    pub fn git_folders(&self) -> Vec<PathBuf> {
        let mut all = vec![self.common.clone(), self.own.clone()];
        all.dedup();
        // A submodule that is not checked out keeps its folder here.
        let mut modules: Vec<_> = all.iter().map(|it| it.join("modules")).collect();
        while let Some(folder) = modules.pop() {
            if folder.is_symlink() {
                continue;
            }
            if is_git_folder(&folder) {
                modules.push(folder.join("modules"));
                all.push(folder);
            } else {
                modules.extend(
                    fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()),
                );
            }
        }
        all
    }
}

/// Whether git would take it for a repository's own folder.
pub(super) fn is_git_folder(folder: &Path) -> bool {
    let has = |name| folder.join(name).symlink_metadata().is_ok();
    has("HEAD") && (has("objects") || has("commondir"))
}

pub(super) fn read(file: &Path) -> Option<String> {
    let mut bytes = Vec::new();
    let file = file.symlink_metadata().ok()?.is_file().then(|| File::open(file))?.ok()?;
    let length = file.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
    ((length as u64) < MAX_BYTES).then(|| String::from_utf8_lossy(&bytes).into())
}

/// Whether no link is on the way to `path`, so that a command cannot have made it lead elsewhere.
pub(super) fn has_no_links(path: &Path) -> bool {
    path.canonicalize().is_ok_and(|real| real == path)
}
