//! The commands that could run git or `gh` unseen.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use crate::script::foreign_code;
use crate::verdict::unsure;
use checkrein_command_line::words::mentions;

const SHELLS: &[&str] = &["sh", "bash", "zsh", "dash", "ksh"];

/// The question about a script file or foreign code, which may run git unseen.
pub fn ask_about(call: &Call, command: &Command) -> Option<Verdict> {
    let name = command.name();
    let hides = match foreign_code(call, command) {
        Some(code) => mentions(&code, &["git", "gh"]),
        None => SHELLS.contains(&name.as_str()) && runs_a_file(&command.args()),
    };
    hides.then(|| unsure(&format!("whether {name} runs git or gh here")))
}

fn runs_a_file(shell_args: &[Word]) -> bool {
    let split = Options::leading(shell_args, &["-o", "-O"]);
    !split.has(&["-c", "-s"]) && !split.operands.is_empty()
}
