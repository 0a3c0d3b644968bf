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
            let next: Vec<_> = wanted.iter().copied().filter_map(rest).collect();
            match next.is_empty() {
                true if options.may_start_with_value => {}
                true => return,
                false => wanted = next,
            }
            options.pass_subcommand(&runner.options);
        }
        launch.detach();
        launch.command.directory.take_if(|_| options.has("C"));
        if let Some(text) = options.value('c') {
            // To Doppler, `-c` names a configuration, and the command follows.
            self.run_text(text, launch.clone());
        }
        // As in `mise exec node@22 -- COMMAND`.
        if let Some(at) = options
            .operands
            .iter()
            .position(|it| it.text == "--")
            .filter(|_| runner.options.operands > 0)
        {
            options.operands.drain(..=at);
        }
        let mut is_first = true;
        while let Some(program) =
            options.operands.first().filter(|word| !word.text.starts_with('-'))
        {
            if is_first || program.known && !program.glob {
                let mut inner = launch.clone();
                inner.look_through(options.operands.clone());
                self.relaunch(inner, scope);
            }
            if !options.may_start_with_value || !self.try_spend(launch.command.size()) {
                return;
            }
            options.pass_subcommand(&runner.options);
            is_first = false;
        }
    }
}
