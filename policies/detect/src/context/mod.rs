//! What stands near a candidate. Each look is bounded, which keeps the scanners linear.

mod cue;

use std::ops::Range;

pub use cue::Cue;

/// How many bytes are read on each side.
const BEFORE: usize = 48;
const AFTER: usize = 20;

/// The text on the two sides of a candidate.
pub struct Context<'a> {
    pub before: &'a str,
    pub after: &'a str,
    /// One bit for each cue.
    near: u16,
    beside: u16,
}

impl<'a> Context<'a> {
    pub fn of(text: &'a str, span: &Range<usize>) -> Self {
        let before = &text[text.ceil_char_boundary(span.start.saturating_sub(BEFORE))..span.start];
        let after = &text[span.end..text.floor_char_boundary(span.end + AFTER)];
        let (mut near, mut last) = (0, [0; 2]);
        for word in words(before) {
            let cues = cue::of_word(word);
            near |= cues;
            if !matches!(word, "number" | "Number" | "no" | "No" | "is") {
                last = [last[1], cues];
            }
        }
        // A word on a later line labels what follows it.
        let mut following = words(after.lines().next().unwrap_or_default()).map(cue::of_word);
        let next = following.next().unwrap_or_default();
        near |= following.fold(next, |all, cues| all | cues);
        near |= cue::of_fragments(before) | cue::of_fragments(after);
        Self { before, after, near, beside: last[0] | last[1] | next }
    }

    /// Whether such a word is near.
    pub fn has(&self, cue: Cue) -> bool {
        self.near & cue.bit() != 0
    }

    /// Whether such a word is one of the two before, or the one after. "Number" and "is" are skipped.
    pub fn is_beside(&self, cue: Cue) -> bool {
        self.beside & cue.bit() != 0
    }

    /// Whether the line has none of the punctuation of code nearby.
    pub fn is_plain(&self) -> bool {
        let before = self.before.bytes().rev().take_while(|b| *b != b'\n');
        let after = self.after.bytes().take_while(|b| *b != b'\n');
        !before.chain(after).any(|b| matches!(b, b'=' | b'{' | b'}' | b'[' | b']' | b'_' | b'|'))
            && !self.before.ends_with(['/', '(', '-', '*', '$', '<', '%'])
            && !self.after.starts_with([';', '/', '*', '%', '>'])
    }

    /// Whether the line is plain and has words.
    pub fn is_prose(&self) -> bool {
        let before = self.before.rsplit('\n').next().unwrap_or_default();
        let after = self.after.lines().next().unwrap_or_default();
        let is_word = |word: &&str| word.len() > 1 && word.chars().all(char::is_alphabetic);
        let spaced = before.split([' ', ':']).chain(after.split([' ', '.', '?']));
        self.is_plain() && spaced.filter(is_word).count() >= 2
    }

    /// Whether Chinese characters are near.
    pub fn is_chinese(&self) -> bool {
        self.before
            .chars()
            .chain(self.after.chars())
            .any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c))
    }
}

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
