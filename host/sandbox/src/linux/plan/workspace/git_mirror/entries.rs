//! Which entries of a git folder pass between the user's and the sandbox's copy, and with what content.

use std::path::Path;

use super::super::git_config;

/// The folders that hold a repository's data. Git takes no hook and no setting from them.
pub(in super::super) const DATA: [&str; 6] =
    ["objects", "refs", "logs", "reftable", "lfs", "rr-cache"];

/// The folders in which git keeps an operation that has stopped part way.
pub(in super::super) const OPERATIONS: [&str; 3] = ["rebase-merge", "rebase-apply", "sequencer"];

/// The files that say where a working tree stands.
const STATE: &str = "HEAD ORIG_HEAD FETCH_HEAD index packed-refs shallow COMMIT_EDITMSG SQUASH_MSG AUTO_MERGE \
    MERGE_HEAD MERGE_MSG MERGE_MODE MERGE_RR MERGE_AUTOSTASH CHERRY_PICK_HEAD REVERT_HEAD REBASE_HEAD \
    BISECT_START BISECT_LOG BISECT_TERMS BISECT_NAMES BISECT_HEAD BISECT_EXPECTED_REV BISECT_ANCESTORS_OK \
    BISECT_FIRST_PARENT";

/// The steps of a rebase or a cherry-pick, other than the one that runs a command.
const STEPS: &str = "pick p reword r edit e squash s fixup f drop d label l reset t merge m update-ref u \
    break b noop revert";

/// Gives the text to write in place of a file's own, or none if the file must not pass.
pub(super) type Filter = fn(&str) -> Option<String>;

/// What becomes of the sandbox's changes to an entry. The user's changes always reach the sandbox.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Export {
    Never,
    Always,
    /// Only where the user's folder has no such file.
    New,
    /// The same, once no command is left.
    NewAtEnd,
}

/// The rule for a path from the top of a git folder. There is none for what neither side needs of the other.
pub(super) fn export_of(path: &Path, is_folder: bool) -> Option<Export> {
    let parts: Vec<_> = path.iter().map(|part| part.to_str().unwrap_or("?")).collect();
    let name = parts.last()?;
    if name.ends_with(".lock") || name.starts_with("tmp_") {
        return None;
    }
    match parts[..] {
        ["worktrees" | "modules"] | ["worktrees", _] if is_folder => Some(Export::Always),
        ["worktrees", _, "commondir" | "gitdir" | "locked"] => Some(Export::Always),
        ["worktrees", _, ref inner @ ..] => in_git_folder(inner, is_folder),
        // A submodule's name can have any number of parts.
        ["modules", _, ref rest @ ..] => {
            let is_entry = |part: &&str| {
                ["hooks", "info", "worktrees"]
                    .iter()
                    .chain(&DATA)
                    .chain(&OPERATIONS)
                    .any(|it| it == part)
            };
            match (rest.iter().position(is_entry), rest.last()) {
                (Some(start), _) => in_git_folder(&rest[start..], is_folder),
                (None, _) if is_folder => Some(Export::Always),
                (None, Some(&"config")) => Some(Export::NewAtEnd),
                (None, last) => in_git_folder(&[last?], false),
            }
        }
        _ => in_git_folder(&parts, is_folder),
    }
}

fn in_git_folder(parts: &[&str], is_folder: bool) -> Option<Export> {
    match *parts {
        // This names other repositories to take objects from.
        ["objects", "info", _, ..] | ["hooks" | "info", ..] => Some(Export::Never),
        [first, ..] if DATA.contains(&first) || OPERATIONS.contains(&first) => Some(Export::Always),
        [_] if is_folder => None,
        [name] if STATE.split_ascii_whitespace().any(|it| it == name) => Some(Export::Always),
        [name] if name.starts_with("sharedindex.") => Some(Export::New),
        [_] => Some(Export::Never),
        _ => None,
    }
}

/// What the sandbox's version of a file must pass, if git could take a program's name from it.
pub(super) fn export_filter(path: &Path) -> Option<Filter> {
    let is_in = |folders: &[&str]| path.iter().any(|part| folders.iter().any(|it| part == *it));
    let is_in_operation =
        path.parent().is_some_and(|it| OPERATIONS.iter().any(|name| it.ends_with(name)));
    Some(match path.file_name()?.to_ascii_lowercase().to_str()? {
        "git-rebase-todo" | "todo" if is_in_operation => |text| Some(without_commands(text)),
        // A merge strategy is a program, which git finds by its path if it has one.
        "strategy" | "opts" | "apply-opt" if is_in_operation => {
            |text| (!text.contains(['/', '\\'])).then(|| text.into())
        }
        "commondir" if path.starts_with("worktrees") && path.iter().count() == 3 => {
            |text| (text == "../..\n").then(|| text.into())
        }
        "config" if !is_in(&DATA) => submodule_config,
        // Without a valid one, git would pass over this folder and look for a repository beside it.
        "head" if path.parent() == Some(Path::new("")) => |text| is_head(text).then(|| text.into()),
        _ => return None,
    })
}

/// Keeps logins out of the sandbox.
pub(super) fn import_filter(path: &Path) -> Option<Filter> {
    let is_config = path.ends_with("config") || path.ends_with("config.worktree");
    let clean: Filter = |text| git_config::without_credentials(text).or(Some(text.into()));
    (is_config && !path.iter().any(|part| DATA.iter().any(|it| part == *it))).then_some(clean)
}

fn without_commands(steps: &str) -> String {
    let is_step = |line: &&str| {
        let first = line.split_ascii_whitespace().next();
        STEPS.split_ascii_whitespace().any(|step| Some(step) == first)
    };
    steps.split_inclusive('\n').filter(is_step).collect()
}

/// Git finds a submodule's working tree without the setting, which could name any folder.
fn submodule_config(config: &str) -> Option<String> {
    let lines =
        config.split_inclusive('\n').filter(|line| !line.trim_start().starts_with("worktree ="));
    Some(lines.collect()).filter(|config: &String| git_config::runs_nothing(config))
}

fn is_head(text: &str) -> bool {
    let id = text.trim_end();
    text.starts_with("ref: refs/")
        || [40, 64].contains(&id.len()) && id.bytes().all(|it| it.is_ascii_hexdigit())
}
