//! What a person at a terminal sees and types.

mod question;

use std::io::{self, IsTerminal};

use checkrein_model::Decision;

pub use checkrein_log::output::{note, print, print_table, try_print};
pub use checkrein_model::{escape_block, escape_line};
pub use checkrein_model::{headline, in_full};
pub use checkrein_terminal::{Keyboard, Offer};
pub use question::{action_lines, decision_lines, objection_line, scope_line};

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
