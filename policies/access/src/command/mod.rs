//! Commands: the `access.commands` policy and its patterns.

mod exception;
mod pattern;
mod policy;

use checkrein_command_line::usage::Usage;
pub use pattern::{CommandPattern, base_name, has_words, is_one_of};
pub use policy::Commands;

/// Whether a command takes its arguments as text to print, search for or record, so that a path or
/// a URL among them is not being used.
pub fn prints_its_arguments(command: &checkrein_sdk::shell::Command) -> bool {
    let name = command.name();
    matches!(&*name, "basename" | "dirname" | "echo" | "printf" | "tr")
        || Usage::of(&name, &[]).takes_a_script()
}
