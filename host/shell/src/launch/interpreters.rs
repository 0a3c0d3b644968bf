//! Code in other languages that is written on the command line. Only its literal commands, reads and removals are listed.

use super::Launch;
use super::snippet::{Effect, Language, effects};
use crate::Word;
use crate::reader::{Reader, Scope};

impl Reader<'_> {
    pub(super) fn interpreter(
        &mut self,
        language: Language,
        mut launch: Launch,
        scope: &mut Scope,
    ) {
        self.emit(launch.command.clone());
        let code = code_of(language, &launch);
        if code.text.is_empty() || !self.try_spend(code.text.len()) {
            return;
        }
        launch.detach();
        launch.input = None;
        launch
            .command
            .directory
            .take_if(|_| ["chdir", "cwd=", "cwd:"].iter().any(|it| code.text.contains(it)));
        for effect in effects(language, &code) {
            let (mut inner, unknowns) = (launch.clone(), self.reading.unknowns.len());
            let is_literal = match effect {
                Effect::Script(script) => {
                    self.nested(|reader| reader.script(&script.text, &mut inner.inner_scope()));
                    script.known
                }
                Effect::Command(words) => {
                    let is_literal = words.iter().all(|word| word.known);
                    inner.look_through(words);
                    self.relaunch(inner, &mut Scope { fed_by: None, ..scope.clone() });
                    is_literal
                }
            };
            // What the code works out is no more seen than a script's work is, so it raises no question.
            if !is_literal {
                self.reading.unknowns.truncate(unknowns);
            }
        }
    }
}

fn code_of(language: Language, launch: &Launch) -> Word {
    let (letters, long): (&[char], &[&str]) = match language {
        Language::Python => (&['c'], &[]),
        Language::JavaScript => (&['e', 'p'], &["--eval", "--print", "eval"]),
        Language::Perl | Language::Ruby => (&['e', 'E'], &[]),
        Language::Php => (&['r'], &[]),
        Language::Awk => return Word::join(&launch.command.args),
    };
    let args = &launch.command.args;
    let takes_code = |text: &str| {
        long.contains(&text)
            || text.len() <= 5
                && text.starts_with('-')
                && !text.starts_with("--")
                && text.ends_with(letters)
    };
    let apart =
        args.windows(2).filter(|pair| takes_code(&pair[0].text)).map(|pair| pair[1].clone());
    let joined = args.iter().filter_map(|arg| {
        let short = arg.text.strip_prefix('-').and_then(|it| it.strip_prefix(letters));
        Some(arg.part(short.or_else(|| arg.text.strip_prefix("--eval="))?))
            .filter(|it| it.text.contains('('))
    });
    let reads_input = args
        .iter()
        .find(|arg| arg.text == "-" || !arg.text.starts_with('-'))
        .is_none_or(|it| it.text == "-");
    let parts =
        Vec::from_iter(apart.chain(joined).chain(launch.input.clone().filter(|_| reads_input)));
    Word {
        text: Vec::from_iter(parts.iter().map(|it| it.text.as_str())).join("\n"),
        ..Word::join(&parts)
    }
}
