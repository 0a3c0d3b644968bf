//! Which files checkpoints cover.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use fast_glob::glob_match;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde::{Deserialize, Serialize};

use crate::root::Root;
use crate::state::{Key, child, folders_above, path_of, split};

/// Only tools make folders of these names.
const GENERATED: [&str; 20] = [
    "node_modules",
    "__pycache__",
    ".venv",
    ".tox",
    ".nox",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".gradle",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".terraform",
    ".zig-cache",
    ".dart_tool",
    ".stack-work",
    "bower_components",
    ".pnpm-store",
];
/// These may hold a project's own files, so they are left out only if git ignores them or a tool has marked them.
const GENERATED_IF_IGNORED: [&str; 13] = [
    "target", "build", "dist", "out", "obj", "vendor", "venv", "coverage", "_build", "deps",
    "Pods", "zig-out", ".cache",
];
/// A tool marks its folder with one of these. A mark counts only in a folder that is named in
/// [`GENERATED_IF_IGNORED`].
const MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];
const MAX_RULES_BYTES: u64 = 1 << 20;

/// What is saved of a workspace.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Coverage {
    /// Globs of more folders and files to leave out.
    pub exclude: Vec<String>,
    /// Globs of folders to cover, although they look like a build's.
    pub include: Vec<String>,
    /// What no agent can see or change, relative to the workspace. It is never read.
    pub hidden: BTreeSet<PathBuf>,
    /// A larger file is noticed when it changes, and cannot be put back.
    pub max_file_bytes: u64,
    /// The same for a file that git ignores.
    pub max_ignored_file_bytes: u64,
    /// The most that one checkpoint adds. Further files are taken for large ones.
    pub max_bytes: u64,
}

impl Coverage {
    /// Whether nothing at all is noted of a path.
    pub(crate) fn skips(&self, key: &[u8]) -> bool {
        split(key).1 == b".git" || self.hidden.contains(path_of(key))
    }

    pub(crate) fn excludes(&self, key: &[u8]) -> bool {
        matches_any(&self.exclude, key)
    }

    /// Whether a folder holds a build's products or a project's dependencies.
    pub(crate) fn is_generated(&self, key: &[u8], root: &Root, rules: &mut IgnoreRules) -> bool {
        let is_named = |names: &[&str]| names.iter().any(|name| name.as_bytes() == split(key).1);
        let is_marked =
            || MARKERS.iter().any(|marker| root.path.join(path_of(key)).join(marker).exists());
        let is_usual = is_named(&GENERATED)
            || is_named(&GENERATED_IF_IGNORED) && (is_marked() || rules.ignores(root, key, true));
        is_usual && !matches_any(&self.include, key)
    }
}

/// A glob that starts with `/` holds at the workspace, and any other at every depth.
fn matches_any(globs: &[String], key: &[u8]) -> bool {
    globs.iter().map(|glob| glob.trim_end_matches('/')).any(|glob| match glob.strip_prefix('/') {
        Some(anchored) => glob_match(anchored, key),
        None => glob_match(format!("**/{glob}"), key),
    })
}

/// Git's ignore rules. Each file of them is read once.
#[derive(Default)]
pub struct IgnoreRules {
    inside: HashMap<Key, Gitignore>,
    /// Those of the repository around the workspace, outermost first. None until they are needed.
    around: Option<Vec<Gitignore>>,
}

impl IgnoreRules {
    pub fn ignores(&mut self, root: &Root, key: &[u8], is_folder: bool) -> bool {
        folders_above(key).any(|folder| self.names(root, folder, true))
            || self.names(root, key, is_folder)
    }

    /// The deepest rule that matches the path itself decides.
    fn names(&mut self, root: &Root, key: &[u8], is_folder: bool) -> bool {
        let path = root.path.join(path_of(key));
        let verdict = |rules: &Gitignore| {
            Some(rules.matched(&path, is_folder))
                .filter(|it| !it.is_none())
                .map(|it| it.is_ignore())
        };
        let folders = Vec::from_iter([&b""[..]].into_iter().chain(folders_above(key)));
        let inside = folders.into_iter().rev().find_map(|folder| {
            let read = || {
                parse(
                    &root.path.join(path_of(folder)),
                    root.read(&child(folder, b".gitignore"), MAX_RULES_BYTES).ok(),
                )
            };
            verdict(self.inside.entry(folder.into()).or_insert_with(read))
        });
        inside.or_else(|| {
            self.around.get_or_insert_with(|| around(&root.path)).iter().rev().find_map(verdict)
        }) == Some(true)
    }
}

/// The top of the repository that a folder is in.
pub fn repository_of(workspace: &Path) -> Option<&Path> {
    workspace.ancestors().find(|it| it.join(".git").exists())
}

fn around(workspace: &Path) -> Vec<Gitignore> {
    let Some(top) = repository_of(workspace) else { return Vec::new() };
    let read = |folder: &Path, file: &str| {
        parse(
            folder,
            Root::open(folder).and_then(|it| it.read(file.as_bytes(), MAX_RULES_BYTES)).ok(),
        )
    };
    let above = workspace.ancestors().skip(1).take_while(|it| it.starts_with(top));
    let mut all: Vec<_> = above
        .map(|folder| read(folder, ".gitignore"))
        .chain([read(top, ".git/info/exclude")])
        .collect();
    all.reverse();
    all
}

/// A line that git could not read either is passed over.
fn parse(folder: &Path, text: Option<Vec<u8>>) -> Gitignore {
    let (mut rules, text) = (GitignoreBuilder::new(folder), text.unwrap_or_default());
    String::from_utf8_lossy(&text)
        .trim_start_matches('\u{feff}')
        .lines()
        .for_each(|line| _ = rules.add_line(None, line));
    rules.build().unwrap_or_else(|_| Gitignore::empty())
}
