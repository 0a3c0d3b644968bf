//! Runs of bytes and the edges of words, for the scanners.

/// The words of ASCII letters, with `camelCase` taken apart and escapes such as `\n` left out.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        while !bytes.get(at)?.is_ascii_alphabetic() || is_escape(bytes, at) {
            at += 1;
        }
        let start = at;
        at += run(&bytes[at..], |b| b.is_ascii_uppercase());
        at += run(&bytes[at..], |b| b.is_ascii_lowercase());
        Some(&text[start..at])
    })
}

/// How many bytes at the start pass the test.
pub fn run(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().position(|b| !test(*b)).unwrap_or(bytes.len())
}

/// How many bytes at the end pass the test.
pub fn run_back(bytes: &[u8], test: impl Fn(u8) -> bool) -> usize {
    bytes.iter().rev().position(|b| !test(*b)).unwrap_or(bytes.len())
}

/// Whether this byte is the letter of `\n`, `\r` or `\t`, which is white space in escaped text.
pub fn is_escape(bytes: &[u8], at: usize) -> bool {
    at > 0 && bytes[at - 1] == b'\\' && matches!(bytes.get(at), Some(b'n' | b'r' | b't'))
}

/// Whether no word runs up to this place.
pub fn starts_word(bytes: &[u8], at: usize) -> bool {
    !is_word_next(bytes[..at].iter().rev()) || is_escape(bytes, at - 1)
}

/// Whether the bytes next to a value, read away from it, are those of a word. Underscores that lead
/// to no letter or digit are Markdown's emphasis.
pub fn is_word_next<'a>(outward: impl Iterator<Item = &'a u8>) -> bool {
    outward.take(4).find(|b| **b != b'_').is_some_and(u8::is_ascii_alphanumeric)
}

pub fn is_word_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

/// The text that ends at `at`, cut to at most `reach` bytes.
pub fn behind(text: &str, at: usize, reach: usize) -> &str {
    &text[text.ceil_char_boundary(at.saturating_sub(reach))..at]
}

/// Whether what follows `before` starts its line, but for indentation and the prefix that `cat -n`, `grep` or a diff adds.
pub fn starts_line(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim();
    let numbered = line.strip_suffix([':', '-', '→']).unwrap_or(line);
    let path = numbered.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_number = path.len() < numbered.len()
        && (path.is_empty() || path.ends_with([':', '-']) && !path.contains(' '));
    matches!(line, "" | "+" | "-") || has_number
}

/// Whether this place lies between two digits. The host does not replace a number that starts or
/// ends there.
pub fn splits_digits(text: &str, at: usize) -> bool {
    let pair = at.checked_sub(1).and_then(|before| text.as_bytes().get(before..=at));
    pair.is_some_and(|pair| pair.iter().all(u8::is_ascii_digit))
}
