//! Removing folders and many files.

use checkrein_command_line::words::{is_among, may_be_option, unabbreviated};
use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};
use checkrein_sdk::text::preview;
use fast_glob::glob_match;

use super::Kind;
use super::disposable::TEMPORARY;
use super::listed::{invocations, words_of};
use super::surroundings::{Surroundings, before_glob};
use crate::command::base_name;
use crate::file::variables;

/// More files than this are many, even if each is named.
pub const MAX_NAMED_FILES: usize = 20;

/// Folders that must stay, though things in them may go.
const ROOTS: [&str; 3] = [
    "{/,~,~/..}",
    "/{home,Users,root,opt,mnt,media,srv,usr,var,Applications,Library}",
    "/{home,Users,usr,var}/*",
];
/// Folders in which everything must stay.
const SYSTEM: &str = "/etc /bin /sbin /lib /lib64 /boot /dev /proc /sys /System /usr/bin /usr/sbin /usr/lib /usr/lib64";
/// A name with one of these endings is taken for a file's.
const DATA: &str = "csv diff gif gz ini jar jpg json jsonl lock mp4 out parquet patch pdf png prof \
    svg tar tex tfplan tgz toml tsv txt wasm wav whl xlsx xml yaml yml zip";
const TRIALS: &str = "bench cache check debug demo e2e example fixture probe repro sample scratch smoke temp test thumbs tmp";
const SOURCE: &str = "c cc cpp cs css dart ex exs go h hpp html ipynb java js jsx kt lua md php pl pm py rb rs scala sh sql svelte swift tf ts tsx vue";

pub fn harms(command: &Command, around: &Surroundings) -> Vec<(Kind, Verdict)> {
    let name = command.name();
    let (is_recursive, targets) = match name.split('@').next().unwrap_or_default() {
        "rm" | "grm" | "unlink" => {
            let split = Options::parse(&unabbreviated(&command.args(), &["--recursive"]), &[]);
            // In `rm $FLAGS folder` the first word may be `-r`.
            let may_hide_options = matches!(&split.operands[..], [first, second, ..] if may_be_option(first) && second.known && !is_a_file(second));
            (split.has(&["-r", "-R", "--recursive"]) || may_hide_options, split.operands)
        }
        "rimraf" | "del-cli" => (true, Options::parse(&command.args(), &[]).operands),
        "rsync" => return Vec::from_iter(mirroring(command, around)),
        "chmod" | "chown" | "chgrp" => return Vec::from_iter(retagging(command, around)),
        "docker" | "docker-compose" | "kubectl" | "oc" | "podman" | "ssh" => {
            return Vec::from_iter(elsewhere(command, around));
        }
        _ => return Vec::new(),
    };
    let is_many = targets.len() > MAX_NAMED_FILES;
    let judge = |target: &Word| {
        let path = command.locate(target);
        let shown = preview(if target.known { &path.text } else { &target.text });
        let is_plain_file = target.known
            && path.text.rsplit_once('.').is_some_and(|(_, ending)| {
                ending != "js" && (is_among(ending, SOURCE) || is_among(ending, DATA))
            });
        let is_tree = is_recursive && !is_plain_file || path.text.ends_with("/**");
        if is_tree && is_vital(&path, around) && !is_cleared_routinely(&path.text) {
            let why = format!(
                "Removing {shown} is not allowed, as it cannot be undone. Remove only the project's own files."
            );
            return Some((Kind::System, Verdict::deny(why)));
        }
        let is_fed = !target.known && is_a_list(target, command, around);
        let what = match is_tree {
            true if target.text == "{}" => "Removing all that another command lists".into(),
            true if let Some(folder) = path.text.strip_suffix("/**") => {
                format!("Removing whatever is found in `{}`", preview(folder))
            }
            true => format!("Removing `{shown}` and all in it"),
            false if is_many => format!("Removing {} files", targets.len()),
            false if is_fed => "Removing the files that another command lists".into(),
            false if is_wide(target, &path, around) || is_in_system(&path.text) => {
                format!("Removing `{shown}`")
            }
            false if is_a_database(&path) => format!("Removing the database `{shown}`"),
            false => return None,
        };
        let is_harmless =
            around.is_disposable(target, command) || path.known && around.is_contained(&path);
        (!is_harmless).then(|| (Kind::Removal, Verdict::ask(format!("{what} needs approval."))))
    };
    targets.iter().filter(|it| !it.text.is_empty()).filter_map(judge).collect()
}

/// Whether a path looks like one file's, as far as its name can tell.
pub fn is_a_file(path: &Word) -> bool {
    let name = base_name(&path.text);
    let is_usual = name.starts_with(char::is_uppercase)
        && (name.ends_with("file") || !name.contains(char::is_lowercase));
    !name.contains('*') && (name.contains('.') && name.contains(char::is_alphanumeric) || is_usual)
}

/// Whether a file is a database, and its name does not say that it was made to try something.
fn is_a_database(path: &Word) -> bool {
    let name = base_name(&path.text).to_lowercase();
    name.rsplit_once('.').is_some_and(|(stem, ending)| {
        is_among(ending, "db duckdb sqlite sqlite3")
            && !TRIALS.split(' ').any(|it| stem.contains(it))
    })
}

fn is_vital(path: &Word, around: &Surroundings) -> bool {
    // Emptying a folder is as bad as removing it.
    let contents = ["/**", "/*", "/.*"].iter().find_map(|it| path.text.strip_suffix(it));
    let text =
        contents.map_or(path.text.as_str(), |folder| if folder.is_empty() { "/" } else { folder });
    let is_root = |text: &str| ROOTS.iter().any(|it| glob_match(it, text));
    // A project may well live in /usr/src or /var/www.
    let is_project = under(text, &around.workspace).is_some_and(|_| {
        !is_root(&around.workspace)
            || around.workspace.starts_with("/var/")
            || around.workspace.starts_with("/usr/")
    });
    let is_temporary = TEMPORARY.iter().any(|it| under(text, it).is_some());
    let is_at_the_top = path.glob
        && !text.contains("**")
        && SYSTEM.split(' ').chain(["/usr", "/var", "/home"]).any(|it| glob_match(text, it));
    !is_project
        && !is_temporary
        && !text.contains("**")
        && (is_root(text) || is_in_system(text) || is_at_the_top)
}

/// Administrators remove logs, caches and one service's settings every day, so that asks.
fn is_cleared_routinely(path: &str) -> bool {
    let in_etc = under(path, "/etc").and_then(|it| it.split_once('/'));
    ["/var/log", "/var/cache"].iter().any(|it| under(path, it).is_some())
        || in_etc.is_some_and(|(service, rest)| ![service, rest].concat().contains(['*', '?', '[']))
}

fn is_in_system(path: &str) -> bool {
    SYSTEM.split(' ').any(|folder| under(path, folder).is_some())
}

/// Whether a glob stands for all in a folder, for source code, for a search, or for files outside the workspace.
fn is_wide(argument: &Word, path: &Word, around: &Surroundings) -> bool {
    let name = base_name(&path.text);
    let is_all = !name.contains(char::is_alphanumeric) || name.starts_with('[');
    // At the top of the workspace, a narrower glob is how an agent removes its own scripts.
    let is_below_top = under(&path.text, &around.workspace).is_some_and(|it| it.contains('/'));
    let is_source = name.rsplit_once('.').is_some_and(|(stem, ending)| {
        is_among(ending, SOURCE) && (stem == "*" || stem.contains('*') && is_below_top)
    });
    argument.glob
        && (is_all
            || is_source
            || path.text.contains("**")
            || path.known && under(before_glob(path), &around.workspace).is_none())
}

/// Whether a word that is not known stands for what some command has listed.
pub fn is_a_list(argument: &Word, command: &Command, around: &Surroundings) -> bool {
    let lists = |text: &str| {
        let first = text
            .split_once("$(")
            .or_else(|| text.split_once('`'))
            .and_then(|(_, rest)| rest.split([' ', ')', '`']).next());
        first.is_some_and(|it| is_among(it, "cat fd find git grep ls rg"))
            && !text.contains("head -1")
            && !text.contains("head -n 1")
            && !text.contains("git rev-parse")
    };
    let is_read = |name: &str| {
        around
            .commands
            .iter()
            .any(|it| it.name() == "read" && it.args().iter().any(|arg| arg.text == name))
    };
    command.wrappers().iter().any(|it| is_among(it, "fd find parallel xargs"))
        || lists(&argument.text)
        || variables(&argument.text).any(|name| {
            is_read(name) || around.values_of(name).any(|value| value.glob || lists(&value.text))
        })
}

/// An `rm -r` on another machine or in a container that lasts, which no sandbox of ours contains.
fn elsewhere(carrier: &Command, around: &Surroundings) -> Option<(Kind, Verdict)> {
    let words = words_of(carrier);
    let lasts = carrier.name() == "ssh"
        || words.iter().any(|it| is_among(&it.text, "exec -v --volume --mount"));
    let mut removals = invocations(&words).filter(|(program, _)| lasts && *program == "rm");
    let target = removals.find_map(|(_, args)| {
        let end = args
            .iter()
            .position(|it| it.text.starts_with(['&', '|', '>']) || it.text.starts_with("2>"));
        let split = Options::parse(&args[..end.unwrap_or(args.len())], &[]);
        let is_harmless = |it: &Word| {
            around.is_temporary(&it.text) && !it.text.contains("..")
                || around.is_named(&it.text, true)
        };
        let is_recursive = split.has(&["-r", "-R", "--recursive"]);
        split.operands.into_iter().find(|it| is_recursive && !is_harmless(it))
    })?;
    let why = format!(
        "Removing `{}` and all in it through `{}` needs approval.",
        preview(&target.text),
        carrier.name()
    );
    Some((Kind::Removal, Verdict::ask(why)))
}

/// `rsync --delete` removes whatever the source lacks.
fn mirroring(rsync: &Command, around: &Surroundings) -> Option<(Kind, Verdict)> {
    let split =
        Options::parse(&rsync.args(), &["-e", "-f", "--exclude", "--filter", "--include", "--rsh"]);
    let deletes = split.options.iter().any(|(option, _)| option.starts_with("--del"))
        && !split.has(&["-n", "--dry-run"]);
    let target = split.operands.last().filter(|_| deletes)?;
    let path = rsync.locate(target);
    let is_harmless = !target.text.contains(':')
        && (around.is_disposable(target, rsync) || path.known && around.is_contained(&path));
    let why = format!(
        "`rsync --delete` would remove from `{}` all that its source lacks.",
        preview(&target.text)
    );
    (!is_harmless).then(|| (Kind::Removal, Verdict::ask(why)))
}

fn retagging(command: &Command, around: &Surroundings) -> Option<(Kind, Verdict)> {
    let is_recursive = Options::parse(&command.args(), &[]).has(&["-R", "--recursive"]);
    let folder = command
        .changed_paths()
        .into_iter()
        .find(|it| is_recursive && is_vital(it, around) && !around.is_contained(it))?;
    Some((
        Kind::System,
        Verdict::ask(format!(
            "`{} -R` of `{}` cannot be undone.",
            command.name(),
            preview(&folder.text)
        )),
    ))
}
