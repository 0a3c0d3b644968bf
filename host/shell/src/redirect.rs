//! Redirections, as the files that a command reads and writes and the text that it is fed.

use brush_parser::ast::{
    self, IoFileRedirectKind as Kind, IoFileRedirectTarget as Target, IoRedirect,
};

use crate::launch::Launch;
use crate::reader::{Reader, Scope};
use crate::{Command, Word};

const NOT_FILES: &[&str] = &[
    "/dev/null",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
    "/dev/fd/0",
    "/dev/fd/1",
    "/dev/fd/2",
];

impl Reader<'_> {
    pub fn redirect(&mut self, redirect: &IoRedirect, launch: &mut Launch, scope: &Scope) {
        let (descriptor, input) = match redirect {
            IoRedirect::File(descriptor, kind, target) => {
                self.redirect_file(kind, target, &mut launch.command, scope);
                let reads = matches!(kind, Kind::Read | Kind::ReadAndWrite | Kind::DuplicateInput);
                (descriptor.or((!reads).then_some(1)), None)
            }
            IoRedirect::OutputAndError(target, _) => {
                self.redirect_file(
                    &Kind::Write,
                    &Target::Filename(target.clone()),
                    &mut launch.command,
                    scope,
                );
                return;
            }
            IoRedirect::HereString(descriptor, text) => {
                (*descriptor, Some(self.value(&text.value, scope)))
            }
            IoRedirect::HereDocument(descriptor, here) if here.requires_expansion => {
                (*descriptor, Some(self.document(&here.doc.value, scope)))
            }
            IoRedirect::HereDocument(descriptor, here) => {
                (*descriptor, Some(Word::literal(&here.doc.value)))
            }
        };
        if descriptor.unwrap_or(0) == 0 {
            launch.input = input;
        }
    }

    /// Lists the redirections of a compound command, as a command with no program.
    pub fn redirect_compound(&mut self, redirects: Option<&ast::RedirectList>, scope: &Scope) {
        if let Some(redirects) = redirects {
            let mut launch = Launch::new(scope);
            redirects.0.iter().for_each(|redirect| self.redirect(redirect, &mut launch, scope));
            self.emit_redirections(launch.command);
        }
    }

    pub fn emit_redirections(&mut self, command: Command) {
        if !command.reads.is_empty() || !command.writes.is_empty() {
            self.emit(Command { program: Word::literal(""), args: Vec::new(), ..command });
        }
    }

    fn redirect_file(
        &mut self,
        kind: &Kind,
        target: &Target,
        command: &mut Command,
        scope: &Scope,
    ) {
        let words = match target {
            Target::Filename(word) | Target::Duplicate(word) => self.words(&word.value, scope),
            Target::ProcessSubstitution(_, subshell) => {
                return self.process_substitution(subshell, scope);
            }
            Target::Fd(_) => return,
        };
        for word in words {
            let is_descriptor = word.text.chars().all(|c| c.is_ascii_digit() || c == '-');
            let path = locate(word, command);
            if NOT_FILES.contains(&path.text.as_str()) || !self.try_spend(path.text.len()) {
                continue;
            }
            match kind {
                Kind::DuplicateInput => {}
                Kind::DuplicateOutput if is_descriptor => {}
                Kind::Read => command.reads.push(path),
                Kind::ReadAndWrite => {
                    command.reads.push(path.clone());
                    command.writes.push(path);
                }
                Kind::Write | Kind::Append | Kind::Clobber | Kind::DuplicateOutput => {
                    command.writes.push(path)
                }
            }
        }
    }
}

/// The path that `word` names for `command`, as far as that is known.
pub fn locate(word: Word, command: &Command) -> Word {
    let may_be_anywhere = !word.known && word.text.starts_with(['$', '`']);
    match command.path(&word.text) {
        Some(text) if !may_be_anywhere => Word { text, ..word },
        _ => Word { known: false, ..word },
    }
}
