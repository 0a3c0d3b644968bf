//! The shell's own commands that run text, set variables or change folder.

use super::Launch;
use crate::reader::{Reader, Scope};
use crate::{Command, Word};

impl Reader<'_> {
    pub(super) fn eval(&mut self, launch: Launch, scope: &mut Scope) {
        let (script, in_shell) = (Word::join(operands(&launch.command)), launch.in_shell);
        let directory = self.run_text(&script, launch);
        if in_shell {
            scope.directory = directory;
        }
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
                later.push(action.clone())
            }
            ("alias", definitions) => {
                later.extend(
                    definitions
                        .iter()
                        .filter_map(|word| Some(word.part(word.text.split_once('=')?.1))),
                );
            }
            ("printf", [option, name, ..]) if option.text == "-v" => self.note_name(name),
            ("test" | "[", words) => words.iter().for_each(|word| self.check_subscript(word)),
            (
                "declare" | "export" | "getopts" | "let" | "local" | "mapfile" | "read"
                | "readarray" | "readonly" | "typeset" | "unset",
                words,
            ) => words.iter().for_each(|word| self.note_name(word)),
            _ => {}
        }
        let inner = (!later.is_empty()).then(|| launch.inner_scope());
        self.emit(launch.command);
        if let Some(inner) = inner {
            for script in later {
                self.deferred(&inner, |reader, scope| reader.script_word(&script, scope));
            }
        }
    }

    /// Notes `NAME` or `NAME=value`. The value of a name reference is a name too.
    fn note_name(&mut self, word: &Word) {
        word.text.split(['=', '+']).take(2).for_each(|name| self.facts.note_variable(name));
        self.check_subscript(word);
    }
}

/// The arguments, without a leading `--`.
pub fn operands(command: &Command) -> &[Word] {
    match command.args.as_slice() {
        [first, rest @ ..] if first.text == "--" => rest,
        all => all,
    }
}
