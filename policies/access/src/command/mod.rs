//! Commands: the `access.commands` policy and its patterns.

mod pattern;
mod policy;

pub use pattern::{base_name, is_one_of};
pub use policy::Commands;

/// Whether a command takes its arguments as text to print, search for or record, so that a path or
/// a URL among them is not being used.
pub fn prints_its_arguments(command: &checkrein_sdk::shell::Command) -> bool {
    const PROGRAMS: &[&str] = &[
        "ag", "awk", "basename", "dirname", "echo", "egrep", "fgrep", "grep", "jq", "printf", "rg",
        "sed", "tr",
    ];
    PROGRAMS.contains(&command.name().as_str())
}
