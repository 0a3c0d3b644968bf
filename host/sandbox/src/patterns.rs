//! Which files of a project an agent does not get to see.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use fast_glob::glob_match;

/// The usual files of secrets, and the exceptions to them. The builtin policies read the same list.
static SECRETS: LazyLock<(Vec<&str>, Vec<&str>)> = LazyLock::new(|| {
    let lines = entries(include_str!("../../../presets/secret-files.txt"));
    (
        lines.clone().filter(|it| !it.starts_with('!')).collect(),
        lines.filter_map(|it| it.strip_prefix('!')).collect(),
    )
});

/// Package managers' settings, which are hidden only if they hold a secret, and then only in part.
pub(crate) const PACKAGE_SETTINGS: [&str; 4] = [".npmrc", ".pypirc", ".yarnrc", ".yarnrc.yml"];

/// The globs under each heading of `agent-settings.txt`, in its order.
static AGENT_SETTINGS: LazyLock<[Vec<&str>; 4]> = LazyLock::new(|| {
    let sections = include_str!("../../../presets/agent-settings.txt").split("\n[").skip(1);
    let sections = sections.map(|section| entries(section).skip(1).collect());
    Vec::from_iter(sections).try_into().expect("the file has four headings")
});

fn entries(list: &str) -> impl Iterator<Item = &str> + Clone {
    list.lines().filter(|it| !it.is_empty() && !it.starts_with('#'))
}

/// Globs over paths. One that starts with `/` holds at the workspace, and any other at every depth.
#[derive(Clone, Debug, Default)]
pub struct Patterns {
    /// Hidden besides secrets and agents' settings.
    pub hidden: Vec<String>,
    /// Never hidden, nor searched for what to hide.
    pub visible: Vec<String>,
}

pub(crate) enum Visibility {
    Hidden,
    /// Hidden but for the instructions that it names.
    Instructions,
    /// Hidden but for what is plainly no secret.
    Secret,
    Visible,
    Unlisted,
}

impl Patterns {
    /// Whether a path is, or lies in, one of the usual places of a secret.
    pub fn names_a_secret(path: &Path) -> bool {
        path.ancestors().any(|it| may_hold_secrets(&it.to_string_lossy()))
    }

    /// Whether an entry of `hidden` names something inside this folder of the workspace.
    pub(crate) fn hides_inside(&self, folder: &Path) -> bool {
        self.anchored().any(|(_, entry)| entry.starts_with(folder))
    }

    /// The entries of `hidden` that look like paths of the machine, and not of the workspace.
    pub(crate) fn host_path_entries(&self, workspace: &Path) -> impl Iterator<Item = &str> {
        let is_host_path = move |(written, entry): &(&str, &Path)| {
            Path::new(written).exists() && workspace.join(entry).symlink_metadata().is_err()
        };
        self.anchored().filter(is_host_path).map(|(written, _)| written)
    }

    fn anchored(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.hidden.iter().filter_map(|it| Some((it.as_str(), Path::new(it.strip_prefix('/')?))))
    }

    /// `path` is relative to the workspace.
    pub(crate) fn visibility(&self, path: &Path) -> Visibility {
        let path = path.to_string_lossy();
        let own = |patterns: &[String]| patterns.iter().any(|it| matches(it, &path));
        let usual = |patterns: &[&str]| patterns.iter().any(|it| matches(it, &path));
        let [settings, naming_instructions, agents_folders, instructions] = &*AGENT_SETTINGS;
        if own(&self.visible) {
            Visibility::Visible
        } else if usual(naming_instructions) && !own(&self.hidden) {
            Visibility::Instructions
        } else if own(&self.hidden)
            || usual(settings)
            || usual(agents_folders) && !usual(instructions)
        {
            Visibility::Hidden
        } else if may_hold_secrets(&path) {
            Visibility::Secret
        } else {
            Visibility::Unlisted
        }
    }
}

/// The common globs, such as `.env*`, that match this file. Every name that they match is a secret's or
/// a sample's.
pub(crate) fn globs_over(path: &Path) -> impl Iterator<Item = PathBuf> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let globs = [".env*", ".env.*", "*.key", "*.p12", "*.pfx", "*.tfstate"].into_iter();
    globs.filter(move |glob| glob_match(glob, &*name)).map(|glob| path.with_file_name(glob))
}

fn may_hold_secrets(path: &str) -> bool {
    let any = |patterns: &[&str]| patterns.iter().any(|it| matches(it, path));
    any(&SECRETS.0) && !any(&SECRETS.1) || any(&PACKAGE_SETTINGS)
}

fn matches(pattern: &str, path: &str) -> bool {
    let pattern = pattern.trim_end_matches('/');
    if let Some(anchored) = pattern.strip_prefix('/') {
        return glob_match(anchored, path);
    }
    let mut tails = path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path]);
    match pattern.contains('/') {
        true => tails.any(|tail| glob_match(pattern, tail)),
        false => tails.next().is_some_and(|name| glob_match(pattern, name)),
    }
}
