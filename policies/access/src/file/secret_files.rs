//! The files that usually hold secrets. The sandbox hides those of the same list.

use std::sync::LazyLock;

use checkrein_sdk::context;
use checkrein_sdk::path::under;
use fast_glob::glob_match;

use crate::lists::Match;

/// The pattern that stands for the list.
pub const SECRET_FILES: &str = "<secret files>";

/// A glob in a command is held against these, since two globs cannot be compared.
const USUAL_NAMES: [&str; 9] = [
    ".env",
    ".env.local",
    ".envrc",
    ".dev.vars",
    ".ssh",
    ".aws",
    "id_rsa",
    "id_ed25519",
    "credentials.json",
];

const TEST_KEYS: &str = "{*.{jks,key,keystore,p12,pem,pfx},id_*,kubeconfig}";

/// The entries, and the exceptions to them.
static LIST: LazyLock<(Vec<&str>, Vec<&str>)> = LazyLock::new(|| {
    let lines = include_str!("../../../../presets/secret-files.txt")
        .lines()
        .filter(|it| !it.is_empty() && !it.starts_with('#'));
    (
        lines.clone().filter(|it| !it.starts_with('!')).collect(),
        lines.filter_map(|it| it.strip_prefix('!')).collect(),
    )
});

/// Whether a path is, or lies in, one of them.
pub fn find(path: &str, is_glob: bool) -> Match {
    let (entries, exceptions) = &*LIST;
    let (mut found, mut starts) = (Match::No, (0, 0));
    for name in path.split('/') {
        let with_folder = &path[starts.0..starts.1 + name.len()];
        let is_on = |list: &[&str]| {
            list.iter().any(|entry| {
                glob_match(entry, if entry.contains('/') { with_folder } else { name })
            })
        };
        // `*.json` could be `credentials.json`, but nearly never is.
        let may_be = is_glob
            && !name.starts_with('*')
            && USUAL_NAMES.iter().any(|usual| glob_match(name, usual));
        let own = if is_on(entries) {
            Match::Yes
        } else if may_be {
            Match::Maybe
        } else {
            Match::No
        };
        // A name that only looks like a sample's does not open a folder of secrets.
        let is_excepted = |entry: &&str| match entry.contains('/') {
            true => glob_match(entry, with_folder),
            false => found == Match::No && glob_match(entry, name),
        };
        found = if found.max(own) == Match::No || exceptions.iter().any(is_excepted) {
            Match::No
        } else {
            found.max(own)
        };
        starts = (starts.1, starts.1 + name.len() + 1);
    }
    found
}

/// Whether a path is that of a key in a sandbox's own `/tmp`, where keys are made for tests.
pub fn is_test_key(path: &str) -> bool {
    let is_plain = !path.contains(['*', '?', '[']) && !path.contains("..");
    let name = path.rsplit('/').next().unwrap_or(path);
    is_plain
        && glob_match(TEST_KEYS, name)
        && name != "master.key"
        && under(path, "/tmp").is_some()
        && context::writable_paths()
            .is_some_and(|all| all.iter().all(|it| under(path, it).is_none()))
}
