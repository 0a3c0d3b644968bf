//! What one command is judged against: the rest of its line, the workspace and the sandbox.

use std::cell::LazyCell;

use checkrein_sdk::path::under;
use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Word};

use crate::file::{PathPattern, variables};

pub struct Surroundings<'a> {
    pub call: &'a Call,
    pub commands: &'a [Command],
    pub disposable: &'a [PathPattern],
    pub workspace: LazyCell<String>,
    /// None too for a call that asks for rights beyond the sandbox.
    writable: LazyCell<Option<Vec<String>>>,
}

impl<'a> Surroundings<'a> {
    pub fn new(call: &'a Call, commands: &'a [Command], disposable: &'a [PathPattern]) -> Self {
        let workspace: fn() -> String = || context::workspace().unwrap_or(".".into());
        Self {
            call,
            commands,
            disposable,
            workspace: LazyCell::new(workspace),
            writable: LazyCell::new(if call.asks_for_rights() {
                || None
            } else {
                context::writable_paths
            }),
        }
    }

    pub fn is_sandboxed(&self) -> bool {
        self.writable.is_some()
    }

    /// Whether the line runs one of these programs.
    pub fn runs(&self, programs: &[&str]) -> bool {
        self.commands.iter().any(|command| programs.contains(&&*command.name()))
    }

    /// Whether a change to a path that is known stays in the sandbox, or can be undone.
    pub fn is_contained(&self, path: &Word) -> bool {
        let Some(writable) = &*self.writable else { return false };
        let folder = before_glob(path);
        let overlaps =
            |folder: &str, it: &str| under(folder, it).is_some() || under(it, folder).is_some();
        let touches = |it: &String| match folder.strip_prefix('~') {
            None => overlaps(folder, it),
            // A policy is not told where the home folder is, so each folder above a writable one may be it.
            Some(rest) => it.match_indices('/').any(|(end, _)| {
                overlaps(&[&it[..end], rest.trim_start_matches(|c| c != '/')].concat(), it)
            }),
        };
        !path.text.contains("..") && !writable.iter().any(touches)
            || folder != *self.workspace && context::can_restore(folder)
    }

    /// Whether the line gives a value to a variable that `text` uses.
    pub fn sets_variable_in(&self, text: &str) -> bool {
        variables(text).any(|name| {
            self.values_of(name).next().is_some()
                || self
                    .commands
                    .iter()
                    .flat_map(Command::args)
                    .any(|arg| arg.text.split('=').next() == Some(name))
        })
    }

    /// What the line assigns to a variable, a loop's words included.
    pub fn values_of(&self, name: &str) -> impl Iterator<Item = Word> {
        self.commands
            .iter()
            .flat_map(Command::assignments)
            .filter(move |(it, _)| it == name)
            .map(|(_, value)| value)
    }
}

/// The path, or the folder in which its glob starts.
pub fn before_glob(path: &Word) -> &str {
    let start = path.text.find(['*', '?', '[']).map(|at| path.text[..at].rfind('/'));
    start.map_or(&path.text, |slash| slash.map_or(".", |at| &path.text[..at.max(1)]))
}
