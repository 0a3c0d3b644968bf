//! The part of the file system that a sandbox sees, whichever mode enforces it.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsString;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::Mounts;

/// The most links that are followed in one path, as in the kernel.
const MAX_LINKS: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Access {
    Hidden,
    Read,
    Write,
}

/// Access by canonical path. The longest match holds, and what has none is hidden.
#[derive(Default)]
pub(crate) struct View {
    /// In this order a folder comes before what it holds.
    pub rules: BTreeMap<PathBuf, Access>,
    /// The links on the way to what is shown, and their text.
    pub links: BTreeMap<PathBuf, PathBuf>,
    /// Hidden paths, each with the file or folder to mount on it read-only.
    pub stand_ins: BTreeMap<PathBuf, PathBuf>,
    /// The links to mount on themselves, where a back end can, so that they cannot be removed.
    pub link_mounts: Vec<PathBuf>,
    /// The sandbox's own copies of git's folders, and what is mounted inside them.
    pub git_mounts: Mounts,
    /// The folders that are known not to be links. Thousands of programs on `PATH` share them.
    folders: HashSet<OsString>,
}

impl View {
    pub fn set(&mut self, path: impl Into<PathBuf>, access: Access) {
        self.rules.insert(path.into(), access);
    }

    pub fn access(&self, path: &Path) -> Access {
        path.ancestors().find_map(|it| self.rules.get(it).copied()).unwrap_or(Access::Hidden)
    }

    /// The access that `path` would have without a rule of its own.
    pub fn inherited_access(&self, path: &Path) -> Access {
        path.parent().map_or(Access::Hidden, |parent| self.access(parent))
    }

    /// Makes `path` readable, if it exists, unless it is visible already or hidden by name.
    pub fn show(&mut self, path: &Path) {
        if let Some(real) = self.resolve(path)
            && self.access(&real) == Access::Hidden
        {
            self.rules.entry(real).or_insert(Access::Read);
        }
    }

    /// Makes `path` read-only, if it exists and is writable.
    pub fn protect(&mut self, path: &Path) {
        if let Some(real) = path.canonicalize().ok().filter(|it| self.access(it) == Access::Write) {
            self.set(real, Access::Read);
        }
    }

    /// Canonicalises an absolute path, and keeps each link on the way so that it works inside.
    pub fn resolve(&mut self, path: &Path) -> Option<PathBuf> {
        self.walk(PathBuf::new(), path, &mut 0)
    }

    fn walk(&mut self, mut real: PathBuf, path: &Path, hops: &mut usize) -> Option<PathBuf> {
        for component in path.components() {
            if component == Component::ParentDir {
                real.pop();
                continue;
            }
            real.push(component);
            if self.folders.contains(real.as_os_str()) || self.rules.contains_key(&real) {
                continue;
            }
            let kind = real.symlink_metadata().ok()?.file_type();
            if kind.is_dir() {
                self.folders.insert(real.clone().into());
            } else if kind.is_symlink() {
                *hops += 1;
                let text = fs::read_link(&real).ok().filter(|_| *hops <= MAX_LINKS)?;
                self.links.insert(real.clone(), text.clone());
                real.pop();
                real = self.walk(real, &text, hops)?;
            }
        }
        Some(real.components().collect())
    }

    /// Drops the rules that change nothing, and the links that are visible anyway.
    pub fn simplify(&mut self) {
        for (path, access) in std::mem::take(&mut self.rules) {
            if self.access(&path) != access {
                self.set(path, access);
            }
        }
        let mut links = std::mem::take(&mut self.links);
        links.retain(|link, _| self.access(link) == Access::Hidden);
        self.links = links;
    }
}
