//! Package managers that run a command, such as `npx` and `uv run`. They do work of their own
//! too, so both they and the command are listed.

use super::Launch;
use super::options::Options;
use super::table::Runner;
use crate::reader::{Reader, Scope};

impl Reader<'_> {
    pub(super) fn runner(&mut self, runner: &Runner, mut launch: Launch, scope: &mut Scope) {
        self.emit(launch.command.clone());
        let mut options = Options::leading(&launch.command.args, &runner.options);
        let mut wanted = runner.subcommands.to_vec();
        while !wanted.is_empty() && !wanted.contains(&"") {
            let Some(subcommand) = options.operands.first() else { return };
            if !subcommand.known || subcommand.glob {
                return self
                    .unknown(format!("{} is given {}", runner.options.name, subcommand.text));
            }
            let rest = |words: &'static str| {
                let (first, rest) = words.split_once(' ').unwrap_or((words, ""));
                (first == subcommand.text).then_some(rest)
            };
            wanted = wanted.into_iter().filter_map(rest).collect();
            if wanted.is_empty() {
                return;
            }
            options.pass_subcommand(&runner.options);
        }
        launch.command.reads.clear();
        launch.command.writes.clear();
        launch.in_shell = false;
        launch.command.directory.take_if(|_| options.has("C"));
        if let Some(text) = options.value('c') {
            self.run_text(text, launch);
        } else if options.operands.first().is_some_and(|word| !word.text.starts_with('-')) {
            launch.look_through(options.operands);
            self.relaunch(launch, scope);
        }
    }
}
