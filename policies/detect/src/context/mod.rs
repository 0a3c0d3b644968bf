//! What stands near a candidate. Each look is bounded, which keeps the scanners linear.

mod cue;

use std::ops::Range;

pub use cue::Cue;

use crate::scanning::{behind, words};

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
        let before = behind(text, span.start, BEFORE);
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
