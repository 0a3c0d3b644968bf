//! Finds groups of digits that may be one number, in time linear in the text.

pub mod card;
pub mod identity;
mod listing;
pub mod phone;

use std::cell::OnceCell;
use std::ops::Range;

use crate::Kind;
use crate::context::Context;
use crate::scanning::{is_escape, is_word_next, run};

/// The digits of the shortest phone number and of the longest card number.
const MIN_DIGITS: usize = 7;
const MAX_DIGITS: usize = 19;
/// The most separators in a row, as in ` - ` or `) - `.
const MAX_GAP: usize = 4;
/// The most groups in a number that is cut out of a longer row.
const MAX_GROUPS_IN_ROW: usize = 5;

/// Groups of digits with separators between them, standing apart from the words around.
pub struct Number<'a> {
    /// As written, with any leading `+` and `(`.
    pub written: &'a str,
    /// The digits alone.
    pub digits: &'a [u8],
    /// The length of each group.
    pub groups: &'a [usize],
    /// Whether more digits come just before or after it, as in a row of a table.
    pub among_others: bool,
    /// What is joined to its end: an extension such as `x12`, or the check letter `X`.
    pub suffix: &'a str,
    text: &'a str,
    span: Range<usize>,
    context: OnceCell<Context<'a>>,
}

impl Number<'_> {
    /// Whether it is written exactly so, where `#` stands for a digit.
    pub fn has_shape(&self, shape: &str) -> bool {
        self.written.len() == shape.len() && self.starts_with_shape(shape)
    }

    /// Whether it begins so.
    pub fn starts_with_shape(&self, shape: &str) -> bool {
        let blanked = self.written.bytes().map(|b| if b.is_ascii_digit() { b'#' } else { b });
        blanked.take(shape.len()).eq(shape.bytes())
    }

    /// The value of at most nine of its digits, or 0 if it has too few.
    pub fn value(&self, places: Range<usize>) -> u32 {
        let digits = self.digits.get(places).unwrap_or_default();
        digits.iter().fold(0, |value, digit| value * 10 + u32::from(digit - b'0'))
    }

    /// What stands near it. This costs more than any other test, so it comes last.
    pub fn context(&self) -> &Context<'_> {
        self.context.get_or_init(|| Context::of(self.text, &self.span))
    }
}

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let classify = |number: &Number| match number {
        _ if identity::is_chinese_id(number) => Some(Kind::ChineseId),
        _ if card::is_card(number) => Some(Kind::Card),
        _ if identity::is_ssn(number) => Some(Kind::Ssn),
        _ => phone::is_phone(number).then_some(Kind::Phone),
    };
    let classify = |number: &Number| classify(number).filter(|_| !listing::holds(number));
    each(text, classify, found);
}

/// Whether any number in the text passes the test.
pub fn any(text: &str, test: fn(&Number) -> bool) -> bool {
    let mut any = false;
    each(text, |number| test(number).then_some(()), &mut |(), _| any = true);
    any
}

/// Reports each number that has a class. Each run of whole groups is tried, so a number is found
/// even when others stand beside it.
fn each<T>(
    text: &str,
    classify: impl Fn(&Number) -> Option<T>,
    found: &mut dyn FnMut(T, Range<usize>),
) {
    let (bytes, mut start) = (text.as_bytes(), 0);
    loop {
        start += run(&bytes[start..], |b| !matches!(b, b'0'..=b'9' | b'+' | b'('));
        if start == bytes.len() {
            return;
        }
        match starts_number(bytes, start).then(|| longest(text, start, &classify)).flatten() {
            Some((class, end)) => {
                found(class, start..end);
                start = end;
            }
            None => start += run(&bytes[start..], |b| b.is_ascii_digit()).max(1),
        }
    }
}

/// The class and the end of the longest number that starts here and has a class.
fn longest<T>(
    text: &str,
    start: usize,
    classify: impl Fn(&Number) -> Option<T>,
) -> Option<(T, usize)> {
    let bytes = text.as_bytes();
    let (mut digits, mut groups, mut count) = ([0; MAX_DIGITS], [0; MAX_DIGITS], 0);
    let follows_digits = leads_to_digit(bytes[..start].iter().rev());
    let mut end = start + run(&bytes[start..], |b| !b.is_ascii_digit());
    let in_row = follows_digits && !bytes[start..end].contains(&b'+');
    let mut best = None;
    for group in 0..if in_row { MAX_GROUPS_IN_ROW } else { MAX_DIGITS } {
        let length = run(&bytes[end..], |b| b.is_ascii_digit());
        if count + length > MAX_DIGITS || in_row && group > 0 && length == 1 {
            break;
        }
        for digit in &bytes[end..end + length] {
            digits[count] = *digit;
            count += 1;
        }
        groups[group] = length;
        end += length;

        let goes_on = leads_to_digit(bytes[end..].iter());
        let suffix = suffix_length(&bytes[end..]);
        if count >= MIN_DIGITS && !is_attached(bytes[end + suffix..].iter()) {
            let number = Number {
                written: &text[start..end],
                digits: &digits[..count],
                groups: &groups[..=group],
                among_others: follows_digits || goes_on,
                suffix: &text[end..end + suffix],
                text,
                span: start..end + suffix,
                context: OnceCell::new(),
            };
            best = classify(&number).map(|class| (class, end + suffix)).or(best);
        }
        // An area code may end with a slash, as in `030/123456`.
        let is_area = group == 0 && digits[0] == b'0' && (2..=5).contains(&length);
        match bytes[end..] {
            [b'/', b'0'..=b'9', ..] if is_area => end += 1,
            _ if goes_on => end += run(&bytes[end..], is_separator),
            _ => break,
        }
    }
    best
}

fn suffix_length(bytes: &[u8]) -> usize {
    match bytes {
        [b'x' | b'X', rest @ ..] => 1 + run(rest, |b| b.is_ascii_digit()).min(5),
        _ => 0,
    }
}

fn starts_number(bytes: &[u8], at: usize) -> bool {
    let opens = matches!(
        bytes[at..],
        [b'0'..=b'9', ..]
            | [_, b'0'..=b'9', ..]
            | [b'(', b'+', b'0'..=b'9', ..]
            | [b'+', b'(', b'0'..=b'9', ..]
    );
    opens && (!is_attached(bytes[..at].iter().rev()) || is_escape(bytes, at - 1))
}

fn is_separator(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'-' | b'.' | b'(' | b')')
}

/// Whether the bytes next to a number, read away from it, reach a digit over separators alone.
fn leads_to_digit<'a>(outward: impl Iterator<Item = &'a u8>) -> bool {
    outward.take(MAX_GAP + 1).find(|b| !is_separator(**b)).is_some_and(u8::is_ascii_digit)
}

/// Whether the bytes next to a number, read away from it, make it part of something longer: a word,
/// or a UUID, version or decimal whose next part has a digit too.
fn is_attached<'a>(mut outward: impl Iterator<Item = &'a u8>) -> bool {
    match outward.next() {
        Some(b'-' | b'.') => {
            outward.take_while(|b| b.is_ascii_alphanumeric()).any(u8::is_ascii_digit)
        }
        first => is_word_next(first.into_iter().chain(outward)),
    }
}
