//! What programs do with their arguments, for the builtin policies.

pub mod git;
pub mod usage;
pub mod words;

use checkrein_sdk::Verdict;

/// The question about a command whose effect is only decided when it runs.
pub fn unsure(what: &str) -> Verdict {
    Verdict::ask(format!("It cannot be known {what}."))
}
