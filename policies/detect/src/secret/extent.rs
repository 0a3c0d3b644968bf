//! Where a key, a token or a password ends.

use super::looks_random;
use crate::scanning::{is_word_byte, run};

pub const SHORTEST_KEY: usize = 16;
const LONGEST_PASSWORD: usize = 128;

/// The characters of base64 and of tokens that start here.
pub fn key_at(text: &str, start: usize) -> &str {
    let bytes = &text.as_bytes()[start..];
    let length = run(bytes, |b| is_word_byte(b) || b"-+/.~".contains(&b));
    let padding = run(&bytes[length..], |b| b == b'=').min(2);
    text[start..start + length + padding].trim_end_matches('.')
}

/// The same with URL escapes, and with a short head before one `:` or `|`, as Telegram's and Laravel's tokens have.
pub fn token_at(text: &str, start: usize) -> &str {
    let mut end = start + key_at(text, start).len();
    if (1..=20).contains(&(end - start)) && text[end..].starts_with([':', '|']) {
        let tail = key_at(text, end + 1);
        end += if tail.len() >= 30 && looks_random(tail) && !tail.starts_with('/') {
            tail.len() + 1
        } else {
            0
        };
    }
    while let [b'%', high, low, ..] = text.as_bytes()[end..]
        && end > start
        && !text[..end].ends_with('=')
        && high.is_ascii_hexdigit()
        && low.is_ascii_hexdigit()
    {
        end += 3 + key_at(text, end + 3).len();
    }
    &text[start..end]
}

/// The characters up to white space or a quote, and without quotes up to the end of an expression.
pub fn password_at(text: &str, start: usize, is_quoted: bool) -> Option<&str> {
    let bytes = &text.as_bytes()[start..text.len().min(start + LONGEST_PASSWORD)];
    let length =
        run(bytes, |b| b > b' ' && !b"\"'`\\".contains(&b) && (is_quoted || !b",;)".contains(&b)));
    let password = text.get(start..start + length).filter(|_| length < LONGEST_PASSWORD)?;
    // In a query, `&name=` starts the next parameter.
    let next = password.split_once('&').filter(|(_, rest)| !is_quoted && rest.contains('='));
    Some(next.map_or(password, |(password, _)| password))
}
