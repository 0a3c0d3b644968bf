//! The names of users and teams.

const MAX_TEAM_CHARS: usize = 64;

/// What all spellings of one name have in common.
pub fn folded(name: &str) -> String {
    name.trim().to_lowercase()
}

/// Refuses a team's name that could not stand in a path or on one line.
pub fn check_team_name(name: &str) -> Result<(), String> {
    let is_plain = |char: char| char.is_alphanumeric() || " ._-&".contains(char);
    let is_sound = name.starts_with(char::is_alphanumeric)
        && name == name.trim()
        && name.chars().all(is_plain)
        && name.chars().count() <= MAX_TEAM_CHARS;
    is_sound.then_some(()).ok_or_else(|| {
        format!(
            "a team's name begins with a letter or a digit, and has up to {MAX_TEAM_CHARS} of those, spaces, `.`, `_`, `-` and `&`. Choose another."
        )
    })
}
