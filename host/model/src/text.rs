//! Bytes to text.

use encoding_rs::{Encoding, UTF_8};

/// Reads a file as people save it: UTF-8, or UTF-16 with a byte-order mark.
///
/// # Errors
/// The line of the first byte that is not text.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or((UTF_8, 0));
    let (text, malformed) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let replaced = malformed.then(|| text.find(char::REPLACEMENT_CHARACTER)).flatten();
    match text.find('\0').into_iter().chain(replaced).min() {
        Some(offset) => Err(text[..offset].matches('\n').count() + 1),
        None => Ok(text.into_owned()),
    }
}

/// The first `chars` characters.
pub fn prefix(text: &str, chars: usize) -> &str {
    text.char_indices().nth(chars).map_or(text, |(end, _)| &text[..end])
}

/// An error's message, followed by those of its causes.
pub fn with_causes(error: &dyn std::error::Error) -> String {
    let chain = std::iter::successors(Some(error), |error| (*error).source());
    chain.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
