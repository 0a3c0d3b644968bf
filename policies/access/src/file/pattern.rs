//! Path globs, and how they are held against a path in or outside the workspace.

use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use fast_glob::glob_match;

use super::{SECRET_FILES, Touch, secret_files};
use crate::lists::Match;

/// Stands for the workspace of a session that has none, so that every path can be made absolute.
const NOWHERE: &str = "/\u{1}/\u{1}";

/// A glob for files and folders.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct PathPattern(#[schemars(regex(pattern = r"[^!\s]"))] String);

impl PathPattern {
    pub fn check(&self) -> Result<()> {
        Ok(fast_glob::validate(&self.0).map_err(|error| format!("`{}`: {error}", self.0))?)
    }
}

impl AsRef<str> for PathPattern {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// How far a pattern reaches.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    /// For objections: a bare name matches anywhere, and `~` matches any user's home.
    Wide,
    /// For permissions: a bare name matches only in the workspace.
    Narrow,
}

/// The folder that relative paths and patterns start from.
pub struct Workspace(String);

impl Workspace {
    pub fn current() -> Self {
        let folder = context::workspace().unwrap_or_else(|| NOWHERE.into());
        Self(folder.trim_end_matches('/').into())
    }

    /// Whether a list matches the file. An entry that starts with `!` is an exception to the rest.
    pub fn find(&self, list: &[impl AsRef<str>], touch: &Touch, reach: Reach) -> Match {
        let path = absolute(&self.0, &touch.path.text);
        let entries = || list.iter().map(AsRef::as_ref);
        let (patterns, exceptions) = (
            entries().filter(|entry| !entry.starts_with('!')),
            entries().filter_map(|entry| entry.strip_prefix('!')),
        );
        let found = Match::any(patterns.map(|pattern| self.test(pattern, &path, touch, reach)));
        if found == Match::No {
            return found;
        }
        let excepted = Match::any(exceptions.map(|exception| match reach {
            Reach::Narrow => self.test(exception, &path, touch, Reach::Wide),
            Reach::Wide => Match::when(touch.path.known && self.excepts(exception, &path)),
        }));
        match excepted {
            Match::No => found,
            Match::Maybe => Match::Maybe,
            Match::Yes => Match::No,
        }
    }

    /// `!/tmp/*` is not meant to exempt a workspace that happens to lie in `/tmp`.
    fn excepts(&self, exception: &str, path: &str) -> bool {
        let by_accident = exception.starts_with('/') && !self.holds(exception) && self.holds(path);
        !by_accident && covers(&self.anchor(exception), path)
    }

    fn test(&self, pattern: &str, path: &str, touch: &Touch, reach: Reach) -> Match {
        if pattern == SECRET_FILES {
            if touch.path.known && !self.holds(path) && secret_files::is_test_key(path) {
                return Match::No;
            }
            return secret_files::find(under(path, &self.0).unwrap_or(path), touch.path.glob);
        }
        if reach == Reach::Narrow {
            // `.*` can stand for `..`, and the host leaves `~/..` as it is.
            let climbs = |part: &str| part.starts_with('.') && glob_match(part, "..");
            return Match::when(
                !path.split('/').any(climbs) && covers(&self.anchor(pattern), path),
            );
        }
        let inside = self.holds(path);
        let glob = match floats(pattern) && !inside {
            true => format!("**/{}", pattern.trim_end_matches('/')),
            false => self.anchor(pattern),
        };
        let in_home = (!inside).then(|| under_home(path)).flatten();
        Match::any([path].into_iter().chain(in_home.as_deref()).map(|path| {
            if covers(&glob, path) {
                return Match::Yes;
            }
            // Searching the whole workspace is too usual to ask about.
            let descends = touch.recursive && (path != self.0 || touch.changes());
            let descends = descends && !floats(pattern);
            let may_reach = (touch.path.glob || descends)
                && overlaps(&parts(&glob), &parts(path), touch.path.glob, descends);
            if may_reach || path.starts_with("~/..") { Match::Maybe } else { Match::No }
        }))
    }

    fn holds(&self, path: &str) -> bool {
        under(path, &self.0).is_some()
    }

    /// The pattern as an absolute glob.
    fn anchor(&self, pattern: &str) -> String {
        if pattern.starts_with(['/', '~']) {
            return absolute("", pattern);
        }
        let escape = |c| "\\*?[]{}".contains(c).then_some('\\').into_iter().chain([c]);
        let folder: String = self.0.chars().flat_map(escape).collect();
        let anywhere = floats(pattern) && !pattern.starts_with("**");
        absolute(&if anywhere { format!("{folder}/**") } else { folder }, pattern)
    }
}

/// Whether a pattern matches at any depth, as in `.gitignore`.
fn floats(pattern: &str) -> bool {
    let name = pattern.trim_end_matches('/');
    name.starts_with("**/") || !(name.contains('/') || matches!(name, "" | "." | ".." | "~"))
}

fn absolute(folder: &str, path: &str) -> String {
    if path.starts_with('~') {
        return path.trim_end_matches('/').into();
    }
    let mut resolved = if path.starts_with('/') { Vec::new() } else { parts(folder) };
    for part in parts(path) {
        match part {
            "." => {}
            ".." => _ = resolved.pop(),
            part => resolved.push(part),
        }
    }
    format!("/{}", resolved.join("/"))
}

fn parts(path: &str) -> Vec<&str> {
    path.split('/').filter(|part| !part.is_empty()).collect()
}

/// Respells a path in anyone's home folder with `~`.
fn under_home(path: &str) -> Option<String> {
    let rest = match &parts(path)[..] {
        ["home" | "Users", _, rest @ ..] | ["root", rest @ ..] => rest.to_vec(),
        [user, rest @ ..] if user.starts_with('~') => rest.to_vec(),
        _ => return None,
    };
    Some([&["~"], &rest[..]].concat().join("/"))
}

/// Whether a glob matches the path or a folder above it. `a/**` includes `a`.
fn covers(glob: &str, path: &str) -> bool {
    let glob = glob.strip_suffix("/**").unwrap_or(glob);
    let folders = path.match_indices('/').map(|(at, _)| &path[..at.max(1)]);
    let glob = if glob.is_empty() { "/" } else { glob };
    folders.chain([path]).any(|candidate| glob_match(glob, candidate))
}

/// Whether a path that is itself a glob, or a folder that `descends`, may reach what a pattern
/// names. A lone `*` is not taken to mean a name that can be anywhere, or every `ls *` would match.
fn overlaps(pattern: &[&str], path: &[&str], is_glob: bool, descends: bool) -> bool {
    let expands_to = |part: &str, name: &str| {
        is_glob && (part.starts_with('.') || !name.starts_with('.')) && glob_match(part, name)
    };
    match (pattern, path) {
        ([] | ["**"], _) => true,
        (_, []) => descends,
        (["**", rest @ ..], _) => (0..path.len())
            .filter(|at| !matches!(path[*at], "*" | "**"))
            .any(|at| overlaps(rest, &path[at..], is_glob, false)),
        ([name, pattern @ ..], [part, path @ ..]) => {
            (glob_match(name, part) || expands_to(part, name))
                && overlaps(pattern, path, is_glob, descends)
        }
    }
}
