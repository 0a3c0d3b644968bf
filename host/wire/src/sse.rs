//! Server-sent events.

/// The data of the last event on Chat Completions.
pub const DONE: &str = "[DONE]";
/// A comment, which clients ignore.
pub const KEEP_ALIVE: &str = ": keep-alive\n\n";

/// An event with no name. In JSON a line break can only be white space, so it becomes a space.
pub fn data(json: &str) -> String {
    match memchr::memchr2(b'\r', b'\n', json.as_bytes()) {
        Some(_) => data(&json.replace(['\r', '\n'], " ")),
        None => ["data: ", json, "\n\n"].concat(),
    }
}

/// Whether a provider's text can name an event. A line break in it would begin another field.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && !text.contains(char::is_control)
}

/// An event with a name.
pub fn named(name: &str, json: &str) -> String {
    format!("event: {name}\n{}", data(json))
}

/// The data of each of the events that the gateway itself wrote.
pub fn data_of(events: &str) -> impl Iterator<Item = &str> {
    events.lines().filter_map(|line| line.strip_prefix("data: "))
}
