//! `xargs` and `parallel`, which run a command on the names that they are given.

use super::Launch;
use super::options::Options;
use super::shells::is_shell;
use super::table::PARALLEL;
use crate::Word;
use crate::reader::{Reader, Scope};

impl Launch {
    /// Puts `names` in place of an argument that is just the placeholder. Other words that hold it are not known.
    /// A shell's script is still read, if `are_names` says that nothing but names can be put into it.
    pub(super) fn put_names(
        &mut self,
        placeholder: &str,
        names: Option<Vec<Word>>,
        are_names: bool,
    ) {
        let command = &mut self.command;
        let is_usual = !placeholder.is_empty()
            && placeholder.chars().all(|c| c.is_ascii_alphanumeric() || "{}%@_".contains(c));
        let takes_script = |it: &Word| it.text.starts_with('-') && it.text.ends_with('c');
        let script = command
            .args
            .iter()
            .position(takes_script)
            .map(|at| at + 1)
            .filter(|_| are_names && is_usual && is_shell(command.name()));
        self.placeholder = script.map(|_| placeholder.into()).or(self.placeholder.take());
        command.program.known &= !command.program.text.contains(placeholder);
        let names = names.filter(|it| !it.is_empty() && !is_shell(command.name()));
        let replaced =
            std::mem::take(&mut command.args).into_iter().enumerate().flat_map(|(at, word)| {
                match &names {
                    Some(names) if word.text == placeholder => names.clone(),
                    _ => vec![Word {
                        known: word.known
                            && (Some(at) == script || !word.text.contains(placeholder)),
                        ..word
                    }],
                }
            });
        command.args = replaced.collect();
    }

    fn reads_the_pipe(&self) -> bool {
        self.input.is_none() && self.command.reads.is_empty()
    }
}

impl Reader<'_> {
    pub(super) fn xargs(&mut self, options: &Options, mut launch: Launch, scope: &mut Scope) {
        let is_piped = launch.reads_the_pipe() && !options.has("ad");
        let mut words = options.operands.clone();
        let placeholder =
            "IJi".chars().find_map(|letter| options.value(letter)).map(|it| it.text.as_str());
        if placeholder.is_none() && !options.has("i") {
            words.push(Word::unknown("{}"));
        }
        let names = is_piped.then(|| self.names_fed(scope, words[0].text == "rm")).flatten();
        let are_names = is_piped && self.is_fed_names(scope);
        launch.input = None;
        launch.look_through(words);
        launch.put_names(placeholder.unwrap_or("{}"), names, are_names);
        self.relaunch(launch, &mut Scope { fed_by: None, ..scope.clone() });
    }

    /// It joins its words into shell text, and quotes each name that it puts there.
    pub(super) fn parallel(&mut self, mut launch: Launch, scope: &mut Scope) {
        let options = Options::leading(&launch.command.args, &PARALLEL);
        let mut parts = options.operands.split(|word| word.text.starts_with(":::"));
        let (mut words, lists) = (parts.next().unwrap_or_default().to_vec(), Vec::from_iter(parts));
        let has_files =
            options.has("a") || options.operands.iter().any(|word| word.text.starts_with("::::"));
        if options.has(PARALLEL.inert) {
            return self.emit(launch.command);
        }
        if words.is_empty() {
            let [scripts] = lists[..] else { return drop(self.run_input(launch)) };
            scripts.iter().for_each(|script| {
                self.script_word(
                    &Word { known: script.known && !has_files, ..script.clone() },
                    &mut launch.inner_scope(),
                )
            });
            return self.emit_redirections(launch.command);
        }
        let placeholder = options.value('I').map_or("{", |it| it.text.as_str());
        if !words.iter().any(|word| word.text.contains(placeholder)) {
            words.push(Word::literal(options.value('I').map_or("{}", |it| it.text.as_str())));
        }
        let names = match lists[..] {
            _ if has_files => None,
            [names] => Some(names.to_vec()),
            [] if launch.reads_the_pipe() => self.names_fed(scope, words[0].text == "rm"),
            _ => None,
        };
        let is_plain = |word: &Word| {
            word.text == "{}"
                || word.text.chars().all(|c| c.is_alphanumeric() || "-_./=:,+@%~".contains(c))
        };
        launch.in_shell = false;
        if placeholder == "{" && words.iter().all(is_plain) && !words[0].text.contains('=') {
            launch.look_through(words);
            launch.put_names("{}", names, false);
            return self.relaunch(launch, &mut Scope { fed_by: None, ..scope.clone() });
        }
        launch.placeholder = Some(placeholder.into());
        self.run_text(&Word::join(&words), launch);
    }
}
