//! Follows the working folder. A `cd` that is reached is taken to succeed, but an `rm` after one that nothing checks is
//! listed for the earlier folder too.

use crate::Command;
use crate::reader::{Reader, Scope};

/// Longer than any path that the system accepts.
const PATH_BYTES: usize = 4_096;

/// The folder after either of two branches, which is known only if both agree.
pub fn either(one: &Option<String>, other: &Option<String>) -> Option<String> {
    one.clone().filter(|_| one == other)
}

impl Reader<'_> {
    /// The folder after `cd`, `pushd` or `popd`.
    pub fn destination(&mut self, command: &Command) -> Option<String> {
        self.facts.moves += 1;
        let is_option = |text: &str| matches!(text, "--" | "-L" | "-P" | "-e");
        let operands: Vec<_> = command.args.iter().skip_while(|arg| is_option(&arg.text)).collect();
        let path = match (command.name(), operands.as_slice()) {
            ("cd", []) if !self.facts.sets_home => command.path("~"),
            ("cd" | "pushd", [target])
                if target.known && !target.glob && !target.text.starts_with(['-', '+']) =>
            {
                let searched = self.facts.sets_cdpath && !target.text.starts_with(['/', '~']);
                command.path(&target.text).filter(|_| !searched)
            }
            _ => None,
        };
        path.filter(|path| path.len() <= PATH_BYTES && !self.facts.moves_later)
    }

    /// Whether the script would go on if this folder were missing, and has not made it.
    pub fn may_fail_to_enter(&mut self, folder: Option<&str>) -> bool {
        let Some(folder) = folder.filter(|it| !matches!(*it, "/" | "/tmp" | "~")) else {
            return false;
        };
        let has = |command: &Command, letter| {
            command.args.iter().any(|it| it.text.starts_with('-') && it.text.contains(letter))
        };
        let is_sure = |command: &Command| match command.name() {
            "set" => has(command, 'e'),
            "mkdir" => {
                command.args.iter().any(|it| command.path(&it.text).as_deref() == Some(folder))
            }
            "mktemp" => folder.contains("XXX") && has(command, 'd') && !has(command, 'u'),
            _ => false,
        };
        !self.try_spend(self.reading.commands.len()) || !self.reading.commands.iter().any(is_sure)
    }

    /// Reads what may run any number of times.
    pub fn repeated(&mut self, scope: &mut Scope, read: impl Fn(&mut Self, &mut Scope)) {
        let (before, listed) = (scope.directory.clone(), self.reading.commands.len());
        let (variables, named) = (scope.variables.clone(), self.names_set.len());
        read(self, scope);
        scope.variables = variables.clone();
        if before.is_some() && scope.directory != before {
            self.reading.commands.truncate(listed);
            self.names_set.truncate(named);
            scope.directory = None;
            read(self, scope);
            scope.variables = variables;
        }
        scope.directory = either(&before, &scope.directory);
    }

    /// Reads what may run at any later time: a function, trap or alias.
    pub fn deferred(&mut self, scope: &Scope, read: impl FnOnce(&mut Self, &mut Scope)) {
        let moves = self.facts.moves;
        let before = scope.directory.clone().filter(|_| moves == 0);
        let mut scope = Scope { directory: before.clone(), fed_by: None, ..scope.clone() };
        scope.forget_arguments();
        read(self, &mut scope);
        self.facts.moves_later |=
            self.facts.moves > moves && (before.is_none() || scope.directory != before);
        self.facts.defers = true;
    }
}
