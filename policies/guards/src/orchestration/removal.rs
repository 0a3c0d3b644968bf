//! How much an `rm` removes.

use checkrein_sdk::context;
use checkrein_sdk::path::under;
use checkrein_sdk::shell::{Command, Options, Word};

use crate::wildcard;
use checkrein_command_line::words::{may_be_option, unabbreviated};

/// Folders that must stay, though things in them may go.
const ROOTS: &[&str] = &["/", "~", "/root", "/home", "/opt"];

/// Folders in which everything must stay.
const SYSTEM: &[&str] =
    &["/etc", "/usr", "/bin", "/sbin", "/lib", "/lib64", "/var", "/boot", "/dev", "/proc", "/sys"];

pub enum Removal {
    /// Single files.
    Files,
    /// Whole folders.
    Folders,
    /// Possibly a vital folder, depending on a word that is not known.
    Unsure,
    /// This vital folder.
    Vital(String),
}

impl Removal {
    pub fn of(rm: &Command) -> Self {
        let split = Options::parse(&unabbreviated(&rm.args(), &["--recursive"]), &[]);
        let recursive = split.has(&["-r", "-R", "--recursive"]);
        let targets: Vec<Word> = split.operands.iter().map(|operand| rm.locate(operand)).collect();
        let workspace = context::workspace();
        match targets.iter().find(|target| is_vital(target, workspace.as_deref())) {
            Some(target) if recursive => Self::Vital(target.text.clone()),
            Some(_) if split.operands.iter().any(may_be_option) => Self::Unsure,
            _ if !recursive => Self::Files,
            _ if targets.iter().all(|target| target.known) => Self::Folders,
            _ => Self::Unsure,
        }
    }
}

fn is_vital(target: &Word, workspace: Option<&str>) -> bool {
    // Emptying a folder is as bad as removing it.
    let path =
        target.text.strip_suffix("/*").filter(|folder| !folder.is_empty()).unwrap_or(&target.text);
    // A project may well live in /usr/src or /var/www.
    let project =
        workspace.filter(|workspace| !ROOTS.contains(workspace) && !SYSTEM.contains(workspace));
    if project.is_some_and(|project| under(path, project).is_some()) {
        return false;
    }
    let top = path.match_indices('/').nth(1).map_or(path, |(end, _)| &path[..end]);
    let is = |text: &str, folder: &str| {
        text == folder || target.glob && text.starts_with('/') && wildcard::matches(text, folder)
    };
    path == "~/.."
        || path.starts_with("/*")
        || ROOTS.iter().any(|root| is(path, root))
        || SYSTEM.iter().any(|folder| is(top, folder))
}
