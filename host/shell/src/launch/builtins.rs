//! The shell's own commands that run text, set variables or change folder.

use super::Launch;
use crate::reader::{Reader, Scope};
use crate::variables::ARGUMENTS;
use crate::words::{is_name, is_name_char};
use crate::{Command, Word};

impl Reader<'_> {
    pub(super) fn eval(&mut self, launch: Launch, scope: &mut Scope) {
        let script = Word::join(operands(&launch.command));
        if self.only_sets_up(&script) {
            return self.emit(launch.command);
        }
        let mut inner = Scope { variables: scope.variables.clone(), ..launch.inner_scope() };
        self.script_word(&script, &mut inner);
        if launch.in_shell {
            scope.directory = inner.directory;
        }
        self.emit_redirections(launch.command);
    }

    /// Lists a command that is neither a wrapper nor a shell, and notes its effects on the shell.
    pub(super) fn plain(&mut self, launch: Launch, scope: &mut Scope) {
        let command = &launch.command;
        let mut later = Vec::new();
        match (command.program.text.as_str(), operands(command)) {
            ("cd" | "pushd" | "popd", _) if launch.in_shell => {
                scope.directory = self.destination(command)
            }
            ("trap", [action, _, ..]) if !action.text.starts_with('-') => {
                let is_plain = launch.placeholder.is_none() && expands_only_process_ids(action);
                later.push(Word { known: action.known || is_plain, ..action.clone() })
            }
            ("alias", definitions) => {
                definitions.iter().for_each(|it| {
                    self.note_function(it.text.split('=').next().unwrap_or_default())
                });
                later.extend(
                    definitions
                        .iter()
                        .filter_map(|word| Some(word.part(word.text.split_once('=')?.1))),
                );
            }
            ("printf", words @ [option, ..]) if option.text.starts_with("-v") => {
                self.note_option_value('v', &words[..words.len().min(2)])
            }
            ("set" | "shift", _) if !sets_only_options(command) => self.note_variable(ARGUMENTS),
            ("wait", words) => self.note_option_value('p', words),
            ("test" | "[", words) => words.iter().for_each(|word| self.check_subscript(word)),
            ("let", words) => words.iter().for_each(|word| {
                self.note_arithmetic(&word.text);
                self.check_subscript(word);
            }),
            (name, words) if declares(name) => self.declare(
                name == "export",
                words,
                launch.in_shell && command.writes.is_empty() && command.reads.is_empty(),
                scope,
            ),
            ("getopts" | "mapfile" | "read" | "readarray" | "unset", words) => {
                words.iter().for_each(|word| self.note_name(word));
                words.chunks(1).for_each(|word| self.note_option_value('a', word));
            }
            _ => {}
        }
        let inner = (!later.is_empty())
            .then(|| Scope { variables: scope.variables.clone(), ..launch.inner_scope() });
        let is_relative = |word: &Word| !word.text.starts_with(['-', '/', '~']);
        let removes_here = command.name() == "rm"
            && command.directory == scope.directory
            && command.args.iter().any(is_relative);
        let earlier = scope
            .folder_on_failure
            .clone()
            .filter(|it| removes_here && command.directory.as_ref() != Some(it));
        let on_failure =
            earlier.map(|folder| Command { directory: Some(folder), ..command.clone() });
        [Some(launch.command), on_failure].into_iter().flatten().for_each(|it| self.emit(it));
        if let Some(inner) = inner {
            for script in later {
                self.deferred(&inner, |reader, scope| reader.script_word(&script, scope));
            }
        }
    }

    fn declare(&mut self, is_export: bool, words: &[Word], lasts: bool, scope: &mut Scope) {
        // Other options change a value as it is assigned, or make a name stand for another.
        let is_plain = |word: &Word| {
            word.text
                .strip_prefix(['-', '+'])
                .is_none_or(|it| it.chars().all(|c| "aAfFgprx".contains(c)))
        };
        let are_plain = words.iter().all(is_plain);
        self.facts.names.sets_any |= !are_plain;
        for word in words {
            // As in `local d; d=...`, which is one place.
            if !is_name(&word.text) || scope.variables.contains_key(&word.text) && !is_export {
                self.note_name(word);
            }
            match word.text.split_once('=').filter(|(name, _)| is_name(name)) {
                Some((_, target)) if !are_plain => self.facts.note_variable(target),
                Some((name, value))
                    if lasts && !value.starts_with('(') && !words[0].text.starts_with('-') =>
                {
                    self.bind(name, &word.part(value), scope)
                }
                _ => {}
            }
        }
    }

    /// Notes the name that an option sets, in the same word or the next.
    fn note_option_value(&mut self, letter: char, words: &[Word]) {
        for (at, word) in words.iter().enumerate() {
            match word.text.strip_prefix('-').and_then(|letters| letters.split_once(letter)) {
                Some((_, "")) => words.get(at + 1).into_iter().for_each(|it| self.note_name(it)),
                Some((_, name)) => self.note_name(&word.part(name)),
                None => {}
            }
        }
    }

    /// Notes `NAME` or `NAME=value`.
    fn note_name(&mut self, word: &Word) {
        let name = word.text.split(['=', '+', '[']).next().unwrap_or_default();
        self.facts.names.sets_any |= !word.known && !is_name(name) && !name.contains(' ');
        self.note_variable(name);
        self.check_subscript(word);
    }
}

/// Whether this is a `set` that leaves the arguments as they are.
fn sets_only_options(command: &Command) -> bool {
    let is_option = |word: &Word| {
        word.text == "pipefail"
            || word.text.starts_with(['-', '+']) && word.text.ends_with(char::is_alphabetic)
    };
    command.name() == "set" && command.args.iter().all(|word| word.known && is_option(word))
}

/// Whether all that is not known of a word is `$!` or `$$`. A number adds no command to shell text.
fn expands_only_process_ids(word: &Word) -> bool {
    let rest = word.text.replace("$!", "").replace("$$", "");
    // The text of `\$$name` has `$$` too.
    let may_be_variable = |after: &str| after.starts_with(|c| is_name_char(c) || "@*".contains(c));
    rest != word.text
        && !word.text.split("$$").skip(1).any(may_be_variable)
        && !rest.contains(['$', '`', '(', '{', '~'])
}

/// The arguments, without a leading `--`.
pub fn operands(command: &Command) -> &[Word] {
    match command.args.as_slice() {
        [first, rest @ ..] if first.text == "--" => rest,
        all => all,
    }
}

/// Whether a command's arguments are assignments.
pub fn declares(program: &str) -> bool {
    matches!(program, "declare" | "export" | "local" | "readonly" | "typeset")
}
