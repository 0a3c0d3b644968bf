//! Paths whose loss costs only time: temporary folders, caches, and what a build makes again.

use std::sync::LazyLock;

use checkrein_command_line::words::is_among;
use checkrein_sdk::path::under;
use checkrein_sdk::shell::{Command, Word};
use fast_glob::glob_match;

use super::surroundings::Surroundings;
use crate::file::{Reach, Touch, Workspace, variables};
use crate::lists::Match;

pub const TEMPORARY: [&str; 6] =
    ["/tmp", "/var/tmp", "/dev/shm", "/private/tmp", "/var/folders", "/private/var/folders"];

/// The globs under each heading of `disposable.txt`, in its order.
static LISTS: LazyLock<[Vec<&str>; 4]> = LazyLock::new(|| {
    let sections = include_str!("disposable.txt").split("\n[").skip(1).map(|section| {
        let lines = section.lines().skip(1).filter(|line| !line.starts_with('#'));
        lines.flat_map(str::split_ascii_whitespace).collect()
    });
    Vec::from_iter(sections).try_into().expect("the file has four headings")
});

const SOURCE_FOLDERS: &str = "internal lib pkg src";

impl Surroundings<'_> {
    /// Whether one of a command's arguments is a path that may be removed.
    pub fn is_disposable(&self, argument: &Word, command: &Command) -> bool {
        let path = command.locate(argument);
        let own = |is_exception: bool| {
            let entries = self.disposable.iter().map(AsRef::as_ref);
            let list =
                Vec::from_iter(entries.filter_map(|it: &str| {
                    if is_exception { it.strip_prefix('!') } else { Some(it) }
                }));
            let reach = if is_exception { Reach::Wide } else { Reach::Narrow };
            !list.is_empty()
                && Workspace::current().find(&list, &Touch::made(&path.text), reach) == Match::Yes
        };
        // Through a link that the line makes, a name may lead anywhere.
        let is_through_link = (argument.text.ends_with(['/', '*'])) && self.runs(&["ln"]);
        if own(true)
            || is_through_link
            || argument
                .text
                .split('/')
                .any(|it| it.starts_with('.') && it != ".." && glob_match(it, ".."))
        {
            return false;
        }
        if let Some(name) = name_found_by(&argument.text).filter(|_| !argument.known) {
            return self.is_named(name, false);
        }
        if !argument.known && !self.is_merely_numbered(&argument.text) {
            // What is written out after the last expansion still tells.
            let rest =
                argument.text.rsplit(['$', ')', '`', '}']).next().and_then(|it| it.split_once('/'));
            let is_from_environment = !argument.text.contains(char::is_whitespace)
                && !self.sets_variable_in(&argument.text);
            let is_quoted = || {
                self.call.scripts().iter().any(|it| {
                    it.contains(&format!(
                        "\"{}",
                        argument.text.split('/').next().unwrap_or_default()
                    ))
                })
            };
            return rest.is_some_and(|(_, rest)| {
                (is_from_environment || is_quoted())
                    && (!rest.starts_with("tmp") || self.is_temporary(&format!("/{rest}")))
                    && self.is_named(rest, true)
            });
        }
        match (under(&path.text, &self.workspace), path.text.starts_with(['/', '~'])) {
            (Some(inner), _) => {
                self.is_named(inner, true) || own(false) || self.is_in_a_build(&path.text, command)
            }
            (None, is_absolute) => {
                self.is_temporary(&path.text)
                    || self.is_named(&path.text, !is_absolute)
                    || own(false)
            }
        }
    }

    pub fn is_temporary(&self, path: &str) -> bool {
        let holds_workspace = self
            .workspace
            .match_indices('/')
            .map(|(at, _)| &self.workspace[..at])
            .chain([&**self.workspace])
            .any(|it| glob_match(path, it));
        let is_own = |inner: &str| {
            inner
                .split('/')
                .next()
                .is_some_and(|name| name.contains(char::is_alphanumeric) && !name.starts_with('['))
        };
        TEMPORARY.iter().filter_map(|folder| under(path, folder)).any(is_own) && !holds_workspace
    }

    /// Whether the path, or a folder on the way to it, has such a name.
    pub fn is_named(&self, path: &str, is_in_project: bool) -> bool {
        let [anywhere, in_project, outside_source, paths] = &*LISTS;
        let is_on = |list: &[&str], name: &str| list.iter().any(|it| glob_match(it, name));
        let names = path.trim_start_matches("../").split('/');
        let first_source = names.clone().position(|it| is_among(it, SOURCE_FOLDERS));
        let first_app = names.clone().position(|it| it == "app");
        let is_disposable = |(at, name): (usize, &str)| {
            // Android builds into `app/build`.
            let is_in_source = first_source.is_some_and(|it| it < at)
                || first_app.is_some_and(|it| it < at) && name != "build";
            is_on(anywhere, name)
                || name.contains("XXX") && self.runs(&["mktemp"])
                || is_in_project
                    && (is_on(in_project, name) || is_on(outside_source, name) && !is_in_source)
        };
        let is_listed_path = || {
            let names = Vec::from_iter(names.clone());
            names.windows(2).chain(names.windows(3)).any(|part| is_on(paths, &part.join("/")))
        };
        !names.clone().any(|name| name == "..")
            && (names.clone().enumerate().any(is_disposable) || is_listed_path())
    }

    /// Whether all that is not known of a word is a number, such as the shell's process id, or the user's name.
    fn is_merely_numbered(&self, text: &str) -> bool {
        let dated = text
            .split_once("$(date +")
            .and_then(|(before, rest)| Some((before, rest.split_once(')')?)));
        let dated = dated.filter(|(_, (format, _))| {
            format.chars().all(|c| c.is_ascii_alphanumeric() || "%-_".contains(c))
        });
        let undated =
            dated.map_or(text.to_owned(), |(before, (_, after))| format!("{before}0{after}"));
        let is_number = |name: &&str| {
            let mut values = self.values_of(name).peekable();
            match values.peek() {
                None => {
                    is_among(name, "RANDOM UID USER") && !self.sets_variable_in(&format!("${name}"))
                }
                Some(_) => values.all(|it| is_sequence(&it.text)) && !self.runs(&["read"]),
            }
        };
        let names = Vec::from_iter(variables(text).filter(|name| !name.is_empty()));
        let spellings = names.iter().flat_map(|name| [format!("${{{name}}}"), format!("${name}")]);
        let rest = spellings
            .chain(["$$".into(), "$(id -u)".into()])
            .fold(undated, |text, it| text.replace(&it, "0"));
        names.iter().all(is_number) && rest != text && !rest.contains(['$', '`', '{'])
    }
}

/// The one name that `$(find . -name NAME)` looks for.
fn name_found_by(text: &str) -> Option<&str> {
    let tests = text.strip_prefix("$(find . ")?.strip_suffix(')')?;
    let tests = tests.trim_start_matches("-type d ").trim_end_matches(" -type d");
    let name = tests.strip_prefix("-name ")?.trim_matches(['"', '\'']);
    name.chars().all(|c| c.is_alphanumeric() || "*._-".contains(c)).then_some(name)
}

/// Whether a text is `$(seq 1 5)` or its like.
fn is_sequence(text: &str) -> bool {
    let bounds = text.strip_prefix("$(seq ").and_then(|it| it.strip_suffix(')'));
    bounds.is_some_and(|it| it.chars().all(|c| c.is_ascii_digit() || c == ' '))
}
