//! Cutting text down to size.

/// The first 80 characters, for quoting in a reason. A question needs
/// [`Call::quote`](crate::Call::quote).
pub fn preview(text: &str) -> String {
    shorten(text, 80)
}

/// The first `chars` characters, with a mark if there were more.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
