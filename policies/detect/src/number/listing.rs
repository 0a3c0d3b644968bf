//! The output of programs in which numbers are only bytes and sizes.

use super::Number;
use crate::scanning::behind;

const REACH: usize = 100;

/// Whether a number is part of a hex dump, or of the columns of `ls -l`.
pub fn holds(number: &Number) -> bool {
    let before = behind(number.text, number.span.start, REACH);
    let before =
        before.rsplit('\n').next().and_then(|it| it.rsplit("\\n").next()).unwrap_or_default();
    let after =
        &number.text[number.span.end..number.text.floor_char_boundary(number.span.end + REACH)];
    is_size_of_file(before)
        || is_in_dump(number.groups, before, after.lines().next().unwrap_or_default())
}

/// The size comes within five columns of the mode. The file's name, which may hold anything, is further on.
fn is_size_of_file(before: &str) -> bool {
    let is_mode = |word: &str| {
        (10..=11).contains(&word.len())
            && word.starts_with(['-', 'd', 'l'])
            && word.bytes().skip(1).take(9).all(|b| b"-rwxsStT".contains(&b))
            && word.contains('r')
    };
    before.split_whitespace().rev().take(6).any(is_mode)
}

fn is_in_dump(groups: &[usize], before: &str, after: &str) -> bool {
    let [width @ (2 | 4 | 8), _, ..] = *groups else { return false };
    let is_hex = |word: &str| word.bytes().all(|b| b.is_ascii_hexdigit());
    // Words such as "de" and "face" are no bytes.
    let is_byte = |word: &str| {
        word.len() == width
            && word.contains(char::is_alphabetic)
            && (word.contains(|c: char| !c.is_lowercase()) || word.starts_with("ff"))
    };
    let has_byte =
        |words: &mut dyn Iterator<Item = &str>| words.take_while(|it| is_hex(it)).any(is_byte);
    let offset = before.split_whitespace().rev().find(|word| word.len() != width || !is_hex(word));
    let is_offset = |word: &str| {
        word.strip_prefix("0x").is_some_and(is_hex)
            || word.len() >= 7 && word.starts_with("00") && is_hex(word)
    };
    groups.iter().all(|it| *it == width)
        && (has_byte(&mut before.split_whitespace().rev())
            || has_byte(&mut after.split_whitespace())
            || offset.is_some_and(|it| is_offset(it.trim_end_matches(':'))))
}
