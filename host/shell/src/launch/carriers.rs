//! Programs that do work of their own, and run a command when one argument tells them to.

use super::Launch;
use super::options::Options;
use super::table::SCRIPT;
use crate::Word;
use crate::reader::{Reader, Scope};

enum Carried {
    Scripts(Vec<Word>),
    Command(Vec<Word>),
}

impl Reader<'_> {
    /// `script -c TEXT FILE`, or on BSD `script FILE COMMAND`. With neither, it starts a shell.
    pub(super) fn script_program(&mut self, mut launch: Launch, scope: &mut Scope) {
        let (anywhere, leading) = (
            Options::anywhere(&launch.command.args, &SCRIPT),
            Options::leading(&launch.command.args, &SCRIPT),
        );
        launch.in_shell = false;
        match (leading.operands.get(1), anywhere.value('c')) {
            (Some(program), _) if !program.text.starts_with('-') => {
                launch.look_through(leading.operands[1..].to_vec());
                self.relaunch(launch, scope);
            }
            (_, Some(text)) => drop(self.run_text(text, launch)),
            _ if anywhere.has(SCRIPT.inert) => self.emit(launch.command),
            _ => drop(self.run_input(launch)),
        }
    }

    pub(super) fn carrier(&mut self, mut launch: Launch, scope: &mut Scope) {
        self.emit(launch.command.clone());
        let Some(carried) = carried(launch.command.name(), &launch.command.args) else { return };
        launch.detach();
        launch.input = None;
        match carried {
            Carried::Scripts(scripts) => {
                for script in scripts {
                    self.nested(|reader| reader.script(&script.text, &mut launch.inner_scope()));
                }
            }
            Carried::Command(words)
                if words.first().is_some_and(|it| !it.text.starts_with('-')) =>
            {
                launch.look_through(words);
                self.relaunch(launch, &mut Scope { fed_by: None, ..scope.clone() });
            }
            Carried::Command(_) => {}
        }
    }
}

fn carried(program: &str, args: &[Word]) -> Option<Carried> {
    let after = |marks: &[&str]| {
        args.iter().position(|it| marks.contains(&it.text.as_str())).map(|at| &args[at + 1..])
    };
    let first = |words: &[Word]| Some(Carried::Scripts(vec![words.first()?.clone()]));
    let is_text = |word: &&Word| word.text.contains(' ');
    match program {
        "git" => {
            let pair = args.windows(2).position(|it| {
                matches!([&*it[0].text, &*it[1].text], ["bisect", "run"] | ["submodule", "foreach"])
            });
            match pair.map(|at| &args[at + 2..]) {
                Some(words) => Some(Carried::Scripts(vec![Word::join(
                    &words[words.iter().take_while(|it| it.text.starts_with('-')).count()..],
                )])),
                None => first(after(&["rebase"]).and(after(&["-x", "--exec"]))?),
            }
        }
        "fd" | "fdfind" => {
            let words = after(&["-x", "--exec", "-X", "--exec-batch"])?
                .split(|it| it.text == ";")
                .next()?;
            let mut words: Vec<_> = words
                .iter()
                .map(|it| Word { known: it.known && !it.text.starts_with('{'), ..it.clone() })
                .collect();
            if !words.iter().any(|it| it.text.contains('{')) {
                words.push(Word::unknown("{}"));
            }
            Some(Carried::Command(words))
        }
        "concurrently" | "hyperfine" => {
            Some(Carried::Scripts(args.iter().filter(is_text).cloned().collect()))
        }
        "nix" => Some(Carried::Command(after(&["-c", "--command"])?.to_vec())),
        "nix-shell" => first(after(&["--run", "--command"])?),
        "tmux" => {
            let words = after(&["new", "new-session", "new-window", "split-window", "run-shell"])?;
            Some(Carried::Scripts(words.last().filter(is_text).into_iter().cloned().collect()))
        }
        _ => None,
    }
}
