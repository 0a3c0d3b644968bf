//! What a person at a terminal sees and types.

mod question;
mod table;

use std::io::{self, IsTerminal, Write};

use checkrein_model::Decision;

pub use checkrein_model::{escape_block, escape_line};
pub use checkrein_model::{headline, in_full};
pub use checkrein_terminal::{Keyboard, Offer};
pub use question::{action_lines, decision_lines, objection_line, scope_line};
pub use table::print_table;

/// Writes a line to stderr. A terminal that has gone away must not end a run with a panic.
pub fn note(line: &str) {
    if !checkrein_log::try_log_note(line) {
        _ = writeln!(io::stderr(), "{line}");
    }
}

/// Writes escaped lines to stdout. Their badges lose their colour unless that is a terminal.
pub fn print(lines: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    if out.is_terminal() {
        return writeln!(out, "{lines}");
    }
    let mut parts = lines.split('\x1b');
    let first = parts.next().into_iter();
    let rest = parts.map(|part| part.split_once('m').map_or(part, |(_, text)| text));
    writeln!(out, "{}", first.chain(rest).collect::<String>())
}

/// Writes text to stdout as it is. Returns false if the reader has gone, as `head` does.
pub fn try_print(text: &str) -> io::Result<bool> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(false),
        written => written.map(|()| true),
    }
}

#[derive(Clone, Copy)]
pub enum Colour {
    Red = 31,
    Green = 32,
    Yellow = 33,
}

/// Escaped text, in colour where that is wanted.
pub fn coloured(colour: Colour, text: &str) -> String {
    if !io::stderr().is_terminal()
        || std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
    {
        return text.into();
    }
    format!("\x1b[1;{}m{text}\x1b[0m", colour as u8)
}

/// A decision's name in a column of its own.
pub fn badge(decision: Decision) -> String {
    let colour = match decision {
        Decision::Allow => Colour::Green,
        Decision::Ask => Colour::Yellow,
        Decision::Deny => Colour::Red,
    };
    coloured(colour, &format!("{:<6}", decision.name()))
}
