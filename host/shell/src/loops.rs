//! Loops. One over a few words that are known is read once for each of them.

use brush_parser::ast;

use crate::reader::{Reader, Scope};
use crate::{Command, Word};

const MAX_ROUNDS: usize = 12;
/// A larger body is read only once, or the rounds would reach the limit on commands.
const MAX_BODY_COMMANDS: usize = 24;

impl Reader<'_> {
    pub fn for_loop(&mut self, clause: &ast::ForClauseCommand, scope: &mut Scope) {
        self.note_variable(&clause.variable_name);
        let values: Vec<_> = clause
            .values
            .iter()
            .flatten()
            .flat_map(|value| self.words(&value.value, scope))
            .collect();
        // Listed as assignments, so that a guard can tell what the variable may hold.
        let assignments: Vec<_> =
            values.iter().map(|value| (clause.variable_name.clone(), value.clone())).collect();
        if !assignments.is_empty() {
            self.emit(Command { assignments, ..scope.command() });
        }
        self.rounds(&clause.variable_name, &values, scope, |reader, scope| {
            reader.list(&clause.body.list, scope)
        });
    }

    /// `while read NAME` goes through the names that it is fed.
    pub fn while_loop(&mut self, clause: &ast::WhileOrUntilClauseCommand, scope: &mut Scope) {
        let name = read_variable(&clause.0).filter(|_| self.is_program("read"));
        let values = name.and_then(|_| self.names_fed(scope, false)).unwrap_or_default();
        scope.fed_by = None;
        self.rounds(name.unwrap_or_default(), &values, scope, |reader, scope| {
            reader.list(&clause.0, scope);
            reader.list(&clause.1.list, scope);
        });
    }

    fn rounds(
        &mut self,
        name: &str,
        values: &[Word],
        scope: &mut Scope,
        read: impl Fn(&mut Self, &mut Scope),
    ) {
        let (listed, unknowns, named) =
            (self.reading.commands.len(), self.reading.unknowns.len(), self.names_set.len());
        let start = scope.clone();
        self.repeated(scope, &read);
        let body = &self.reading.commands[listed..];
        let is_open = |it: &Command| {
            [&it.program]
                .into_iter()
                .chain(&it.args)
                .chain(&it.reads)
                .chain(&it.writes)
                .any(|word| !word.known)
        };
        let is_worth_it = body.len() <= MAX_BODY_COMMANDS
            && body.iter().any(is_open)
            && scope.directory == start.directory;
        if !is_worth_it
            || !(1..=MAX_ROUNDS).contains(&values.len())
            || values.iter().any(|it| !it.known)
        {
            return;
        }
        self.reading.commands.truncate(listed);
        self.reading.unknowns.truncate(unknowns);
        let first_names = self.names_set[named..].to_vec();
        for value in values {
            let (mut round, named, before) =
                (start.clone(), self.names_set.len(), self.reading.commands.len());
            self.bind(name, value, &mut round);
            self.repeated(&mut round, &read);
            scope.directory.take_if(|it| round.directory.as_ref() != Some(it));
            if self.names_set[named..] == first_names {
                self.names_set.truncate(named);
            }
            let mut new = self.reading.commands.split_off(before);
            new.retain(|command| !self.reading.commands[listed..].contains(command));
            self.reading.commands.append(&mut new);
        }
    }
}

/// The variable of a condition that is just `read NAME`, with its usual options.
fn read_variable(condition: &ast::CompoundList) -> Option<&str> {
    let [ast::CompoundListItem(chain, _)] = &condition.0[..] else { return None };
    let [ast::Command::Simple(simple)] = &chain.first.seq[..] else { return None };
    let words = simple.suffix.as_ref()?.0.iter().map(|item| match item {
        ast::CommandPrefixOrSuffixItem::Word(word) => Some(word.value.as_str()),
        _ => None,
    });
    let words: Vec<_> = words.collect::<Option<_>>()?;
    let (name, options) = words.split_last()?;
    let is_usual =
        |option: &&str| matches!(*option, "-r" | "-d" | "-rd" | "''" | "\"\"" | "$'\\0'");
    let is_read = simple.word_or_name.as_ref()?.value == "read"
        && chain.additional.is_empty()
        && !chain.first.bang;
    (is_read && options.iter().all(is_usual) && crate::words::is_name(name)).then_some(*name)
}
