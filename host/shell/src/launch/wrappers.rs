//! Looks through a wrapper to the command that it runs.

use super::Launch;
use super::options::Options;
use super::table::Wrapper;
use crate::reader::{Reader, Scope};
use crate::redirect::locate;
use crate::{Command, Word};

impl Reader<'_> {
    pub(super) fn wrapper(&mut self, wrapper: &Wrapper, mut launch: Launch, scope: &mut Scope) {
        let options = Options::leading(&launch.command.args, wrapper);
        if options.has(wrapper.inert) {
            return self.emit(launch.command);
        }
        let name = wrapper.name;
        launch.in_shell &= matches!(name, "!" | "builtin" | "command" | "time");
        // Newer versions of `chrt` let the priority be left out.
        let is_name = |word: &Word| word.text.starts_with(|c: char| c.is_alphabetic() || c == '/');
        let skipped = if name == "chrt" && options.operands.first().is_some_and(is_name) {
            0
        } else {
            wrapper.operands
        };
        let mut words = options.operands.get(skipped..).unwrap_or_default().to_vec();

        match name {
            "env" => {
                self.change_folder(options.value('C'), &mut launch);
                if let Some(text) = options.value('S') {
                    return self.split_string(text, words, launch, scope);
                }
            }
            "sudo" => {
                launch.command.directory.take_if(|_| options.has("iR"));
                self.change_folder(options.value('D'), &mut launch);
            }
            "time" => {
                let report = options.value('o').map(|file| locate(file.clone(), &launch.command));
                launch.command.writes.extend(report);
            }
            "flock"
                if words
                    .first()
                    .is_some_and(|word| matches!(word.text.as_str(), "-c" | "--command")) =>
            {
                self.run_text(&Word::join(&words[1..]), launch);
                return;
            }
            "watch" if !options.has("x") && !words.is_empty() => {
                self.run_text(&Word::join(&words), launch);
                return;
            }
            "xargs" if !words.is_empty() => return self.xargs(&options, launch, scope),
            _ => {}
        }
        if matches!(name, "!" | "cross-env" | "env" | "sudo" | "time") {
            self.take_assignments(&mut words, &mut launch.command);
        }
        if !words.is_empty() {
            launch.look_through(words);
            self.relaunch(launch, scope);
        } else if matches!(name, "sudo" | "doas") && options.has("is") {
            self.run_input(launch);
        } else {
            // As in `timeout $ARGS`, an operand may turn out to hold the command.
            if let Some(operand) =
                options.operands.iter().take(skipped).find(|word| !word.known && name != "flock")
            {
                self.unknown(format!("{name} is given {}", operand.text));
            }
            self.emit(launch.command);
        }
    }

    /// Lists a wrapper's change of folder as a `cd`, so that guards need to know only that.
    fn change_folder(&mut self, target: Option<&Word>, launch: &mut Launch) {
        if let Some(target) = target {
            let cd = Command {
                program: Word::literal("cd"),
                args: vec![target.clone()],
                ..launch.inner_scope().command()
            };
            launch.command.directory = self.destination(&cd);
            self.emit(cd);
        }
    }

    fn take_assignments(&mut self, words: &mut Vec<Word>, command: &mut Command) {
        let assignment = |word: &Word| {
            let (name, value) =
                word.text.split_once('=').filter(|(name, _)| !name.contains(['$', '`']))?;
            Some((name.to_owned(), word.part(value)))
        };
        let assignments: Vec<_> = words.iter().map_while(assignment).collect();
        assignments.iter().for_each(|(name, _)| self.note_variable(name));
        words.drain(..assignments.len());
        command.assignments.extend(assignments);
    }

    /// Reads `env -S`, whose text gives more arguments for `env`.
    fn split_string(
        &mut self,
        text: &Word,
        rest: Vec<Word>,
        mut launch: Launch,
        scope: &mut Scope,
    ) {
        // `env -S` has its own rules for escapes and comments, which are not the shell's.
        if !text.known || text.text.contains(['\\', '#']) {
            self.unknown(format!("env is given {}", text.text));
        }
        launch.command.args = self.split_words(&text.text, scope);
        launch.command.args.extend(rest);
        self.relaunch(launch, scope);
    }

    fn split_words(&mut self, text: &str, scope: &Scope) -> Vec<Word> {
        match crate::syntax::words(text, self.budget) {
            Ok(words) => words.iter().map(|word| self.value(word, scope)).collect(),
            Err(why) => {
                self.unknown(why);
                Vec::new()
            }
        }
    }
}
