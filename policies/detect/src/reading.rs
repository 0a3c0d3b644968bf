//! A text as a person would read it, without the codes that terminals, URLs and typography add.

use std::borrow::Cow;
use std::ops::Range;

use crate::scanning::{run, splits_digits};

/// The ways to write the character that starts a terminal's control sequence.
const ESCAPES: [&str; 8] = ["\x1b", "\\u001b", "\\u{1b}", "\\x1b", "\\033", "\\e", "^[", "␛"];
const LONGEST_PARAMETERS: usize = 48;

/// If a code starts at this byte: its length, and the character that it is read as, if any.
type Decoder = fn(&str, usize) -> Option<(usize, Option<char>)>;

/// A text with its codes replaced.
pub struct Reading<'a> {
    pub text: Cow<'a, str>,
    original: &'a str,
    /// Where each code is in `text` and in the original, in order.
    codes: Vec<(Range<usize>, Range<usize>)>,
}

impl<'a> Reading<'a> {
    /// The readings to search. In the first, a colour parts words and all else is as written, since
    /// a password may hold `%40`. The second has everything decoded and no colours, since a match
    /// can be coloured in the middle of a value. A text with no codes has only the first.
    pub fn all(text: &'a str) -> impl Iterator<Item = Self> {
        let parted = Self::new(text, |text, at| Some((control_length(text, at)?, Some(' '))));
        let decoded = std::iter::once_with(move || Self::new(text, decode));
        std::iter::once(parted).chain(decoded.filter(|reading| !reading.codes.is_empty()))
    }

    fn new(original: &'a str, decoder: Decoder) -> Self {
        let (mut text, mut codes, mut copied) = (String::new(), Vec::new(), 0);
        // 0xc2, 0xe2, 0xe3 and 0xef lead the spaces and dashes in UTF-8.
        let may_start =
            |b| matches!(b, 0x1b | b'\\' | b'^' | b'%' | b'&' | 0xc2 | 0xe2 | 0xe3 | 0xef);
        for (at, _) in original.bytes().enumerate().filter(|(_, b)| may_start(*b)) {
            if at >= copied
                && let Some((length, read_as)) = decoder(original, at)
            {
                text.push_str(&original[copied..at]);
                let start = text.len();
                text.extend(read_as);
                copied = at + length;
                codes.push((start..text.len(), at..copied));
            }
        }
        let text =
            if codes.is_empty() { original.into() } else { (text + &original[copied..]).into() };
        Self { text, original, codes }
    }

    /// Where a value of this reading stands in the original.
    pub fn place(&self, span: Range<usize>) -> Range<usize> {
        let last_of = |count: usize| self.codes[..count].last();
        let moved = |at: usize, code: Option<&(Range<usize>, Range<usize>)>| {
            code.map_or(at, |(read, written)| written.end + at - read.end)
        };
        let before = last_of(self.codes.partition_point(|(read, _)| read.end <= span.start));
        let within = last_of(self.codes.partition_point(|(read, _)| read.start < span.end));
        let (start, end) = (moved(span.start, before), moved(span.end, within));
        // The host does not replace a number that follows a digit, such as that of `%20`.
        let bytes = self.original.as_bytes();
        let follows_digit = splits_digits(self.original, start)
            && !bytes[start..end].iter().any(u8::is_ascii_alphabetic);
        match before {
            Some((_, written)) if follows_digit => written.start..end,
            _ => start..end,
        }
    }
}

/// The length of a control sequence such as `ESC[32m`, `ESC[K` or `ESC(B`.
fn control_length(text: &str, at: usize) -> Option<usize> {
    let bytes = &text.as_bytes()[at..];
    // Text that was escaped twice has two backslashes.
    let doubled = usize::from(bytes.starts_with(b"\\\\"));
    let escape = ESCAPES.iter().find(|escape| {
        let head = bytes.get(doubled..doubled + escape.len());
        head.is_some_and(|head| head.eq_ignore_ascii_case(escape.as_bytes()))
    })?;
    let opened = doubled + escape.len();
    match &bytes[opened..] {
        [b'(', b'B', ..] => Some(opened + 2),
        [b'[', rest @ ..] => {
            let near = &rest[..rest.len().min(LONGEST_PARAMETERS)];
            let parameters = run(near, |b| b.is_ascii_digit() || b";:?".contains(&b));
            near.get(parameters)?.is_ascii_alphabetic().then_some(opened + parameters + 2)
        }
        _ => None,
    }
}

fn decode(text: &str, at: usize) -> Option<(usize, Option<char>)> {
    if let Some(length) = control_length(text, at) {
        return Some((length, None));
    }
    let rest = &text[at..];
    let hex = |digits: Range<usize>| {
        let digits = rest.get(digits).filter(|d| d.bytes().all(|b| b.is_ascii_hexdigit()))?;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    };
    let (length, character) = match rest.as_bytes() {
        [b'%', ..] => {
            // `%2520` is a space that was escaped twice.
            let twice = hex(3..5).filter(|_| rest.starts_with("%25")).map(|c| (5, c));
            let (length, c) = twice.or_else(|| Some((3, hex(1..3)?)))?;
            return (c.is_ascii_punctuation() || c.is_ascii_whitespace())
                .then_some((length, Some(c)));
        }
        [b'\\', b'u', ..] => (6, hex(2..6)?),
        _ if rest.starts_with("&nbsp;") => (6, '\u{a0}'),
        _ => rest.chars().next().map(|c| (c.len_utf8(), c))?,
    };
    let is_small = |c: char| c.is_ascii_lowercase();
    match character {
        '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => Some((length, Some(' '))),
        // Characters with no width.
        '\u{ad}' | '\u{200b}' | '\u{2060}' => Some((length, None)),
        // Beside a word, a dash is punctuation.
        '\u{2010}'..='\u{2015}' | '\u{2212}' | '\u{ff0d}'
            if !text[..at].ends_with(is_small) && !rest[length..].starts_with(is_small) =>
        {
            Some((length, Some('-')))
        }
        _ => None,
    }
}
