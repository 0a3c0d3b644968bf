//! Which calls a guard reads as shell text, and the code in them that no shell parser can read.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options};

use crate::verdict::unsure;
use checkrein_command_line::words::joined;

const INTERPRETERS: &[&str] =
    &["python", "perl", "ruby", "node", "php", "awk", "gawk", "mawk", "make"];

/// Whether a guard with this `shell_tools` parameter reads the call.
pub fn is_read(call: &Call, shell_tools: Option<&[String]>) -> bool {
    match shell_tools {
        Some(names) => names.contains(&call.name()),
        None => call.kind() == ToolKind::Shell,
    }
}

/// The question about what the host could not read, which is all of a tool that it does not take
/// for a shell.
pub fn ask_about_unread(call: &Call) -> Option<Verdict> {
    match call.kind() {
        ToolKind::Shell => call.ask_about_unknowns(),
        _ => Some(unsure(&format!("what {} runs, as no shell text was found in it", call.name()))),
    }
}

/// The text given to an interpreter of another language, if the command is one.
pub fn foreign_code(call: &Call, command: &Command) -> Option<String> {
    let name = command.name();
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    if !INTERPRETERS.contains(&name) {
        return None;
    }
    let args = command.args();
    // Code on standard input is somewhere else in the script: a here-document, or a pipe.
    let on_stdin = name != "make"
        && (args.is_empty()
            || Options::leading(&args, &[])
                .operands
                .first()
                .is_some_and(|first| first.text == "-"));
    Some(if on_stdin { call.scripts().join("\n") } else { joined(&args) })
}
