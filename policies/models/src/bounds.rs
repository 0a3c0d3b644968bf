//! Keeping state and reasons small.

use std::collections::VecDeque;

/// The first `chars` characters, with a mark if there were more.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Drops all but the newest `count` items.
pub fn keep_last<T>(items: &mut VecDeque<T>, count: usize) {
    items.drain(..items.len().saturating_sub(count));
}
