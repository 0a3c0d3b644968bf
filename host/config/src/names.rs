//! Checks the names of environment variables and HTTP headers.

use crate::{Mistakes, Place};

/// Whether a shell could set a variable of this name.
pub fn is_variable_name(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

/// Whether an HTTP header could have this name.
pub fn is_header_name(name: &str) -> bool {
    !name.is_empty()
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

/// The value is never quoted, since a wrong one is often the secret itself. Tokens such as `ghp_…` would pass for names,
/// so lower case is refused beside a digit.
pub(crate) fn check_secret_variable(name: &str, place: &Place, mistakes: &mut Mistakes) {
    let is_token = name.len() >= 20
        && name.contains(|c: char| c.is_ascii_lowercase())
        && name.contains(|c: char| c.is_ascii_digit());
    if !is_variable_name(name) || is_token {
        mistakes.push(place.mistake("this takes the name of an environment variable, such as MY_TOKEN. Put the secret in that variable."));
    }
}
