//! What is shown in place of a hidden file or folder, made so that git sees no change.
//!
//! Git leaves alone what lies in a folder that it may not enter. A file is blank and of the same
//! size, so git compares its content, which a filter takes from the index.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use super::git::Repository;

/// A larger file's stand-in is empty. Git lists it as changed, and still commits no change.
const MOST_BYTES: u64 = 1 << 20;

const FILTER: &str =
    "[filter \"checkrein\"]\nclean = git cat-file blob :0:%f\nsmudge = cat\nrequired = true\n";

/// Makes the stand-in for `hidden` at `path`.
pub(super) fn make(hidden: &Path, path: &Path) -> io::Result<()> {
    let facts = hidden.metadata()?;
    if facts.is_dir() {
        fs::create_dir(path)?;
        return fs::set_permissions(path, Permissions::from_mode(0o000));
    }
    let mut blank = vec![b'\n'; if facts.len() > MOST_BYTES { 0 } else { facts.len() as usize }];
    let is_json = hidden.extension().is_some_and(|it| it == "json" || it == "jsonc");
    if let Some(start) = blank.get_mut(..2).filter(|_| is_json) {
        start.copy_from_slice(b"{}");
    }
    fs::write(path, blank)?;
    fs::set_permissions(path, Permissions::from_mode(facts.permissions().mode() & 0o111 | 0o444))
}

/// Writes the run's global git configuration into `folder`.
pub(super) fn tell_git(
    folder: &Path,
    repositories: &[Repository],
    masked: &BTreeSet<PathBuf>,
) -> io::Result<()> {
    let mut config = String::new();
    for (number, repository) in repositories.iter().enumerate() {
        let inside = masked.iter().filter_map(|path| path.strip_prefix(&repository.top).ok());
        let globs: Vec<_> = inside.map(|path| format!("/{}", glob(path))).collect();
        if globs.is_empty() {
            continue;
        }
        fs::create_dir_all(folder)?;
        let [own, attributes, ignore] =
            ["config", "attributes", "ignore"].map(|it| folder.join(format!("{it}-{number}")));
        let filtered = globs.iter().map(|glob| format!("{} filter=checkrein\n", quote(glob)));
        fs::write(&attributes, filtered.collect::<String>())?;
        fs::write(&ignore, globs.join("\n"))?;
        let [attributes, ignore, included] =
            [&attributes, &ignore, &own].map(|path| quote(&path.to_string_lossy()));
        let core = format!("[core]\nattributesFile = {attributes}\nexcludesFile = {ignore}\n");
        fs::write(&own, core + FILTER)?;
        let condition = quote(&format!("gitdir:{}", glob(&repository.own)));
        config += &format!("[includeIf {condition}]\npath = {included}\n");
    }
    if config.is_empty() { Ok(()) } else { fs::write(folder.join("config"), config) }
}

/// A glob for just this path, on one line.
fn glob(path: &Path) -> String {
    let escape = |c: char| match c {
        '*' | '?' | '[' | '\\' | ' ' => format!("\\{c}"),
        c if c.is_control() => "?".into(),
        c => c.into(),
    };
    path.to_string_lossy().chars().map(escape).collect()
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}
