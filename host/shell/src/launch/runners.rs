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
        if !runner.subcommands.is_empty() {
            let Some(subcommand) = options.operands.first() else { return };
            if !subcommand.known || subcommand.glob {
                return self
                    .unknown(format!("{} is given {}", runner.options.name, subcommand.text));
            }
            if !runner.subcommands.contains(&subcommand.text.as_str()) {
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
