//! Phone numbers.

use super::Number;
use crate::context::Cue;

/// What stands between "call me" and the number.
const PREPOSITIONS: [&str; 8] = [" at ", " on ", " al ", " au ", " op ", " unter ", " es ", " é "];

/// An international number, a North American one, or one with a trunk prefix.
pub fn has_usual_form(number: &Number) -> bool {
    if has_plus(number) {
        return is_international(number);
    }
    is_north_american(number) || has_trunk_prefix(number)
}

/// The less a number looks like a phone's, the more the words near it must say so.
pub fn is_phone(number: &Number) -> bool {
    let ends_in_hour =
        matches!(number.text.as_bytes()[number.span.end..], [b':', b'0'..=b'5', b'0'..=b'9', ..]);
    if number.digits.len() > 15
        || number.suffix.len() == 1
        || ends_in_hour && number.groups.last() == Some(&2)
    {
        return false;
    }
    if has_plus(number) {
        return is_international(number) && (fits_plan(number) || number.context().has(Cue::Phone));
    }
    let is_punctuated = || number.written.contains(['-', '.', ')']);
    if number.among_others && !(is_north_american(number) && is_punctuated()) {
        let stands_out =
            number.groups.len() > 1 && has_usual_form(number) || is_chinese_mobile(number);
        return stands_out && !is_something_else(number) && is_labelled(number);
    }
    if is_something_else(number) {
        return false;
    }
    if is_labelled(number) {
        return true;
    }
    let context = number.context();
    let is_called = || context.has(Cue::Calling) && context.is_plain();
    match number.groups {
        _ if is_north_american(number) && is_punctuated() => true,
        _ if context.is_beside(Cue::Other) || context.is_beside(Cue::Version) => false,
        _ if is_chinese_mobile(number) => context.is_chinese() || context.is_plain(),
        [8..=15] if PREPOSITIONS.iter().any(|word| context.before.ends_with(word)) => {
            !is_time(number) && is_called()
        }
        [10 | 11] => {
            number.digits[0] != b'1'
                && is_called()
                && context.is_prose()
                && number.digits != b"0123456789"
        }
        [_] => false,
        // A range.
        [_, _] if number.written.contains(" - ") && number.digits[0] != b'0' => false,
        // A standard and its year, as in IEEE 754-2019.
        [3, 4] if (1970..2050).contains(&number.value(3..7)) => false,
        _ if has_usual_form(number) || has_area_code(number) => context.is_plain(),
        [2, 2, 2, 2] | [2..=4, 2..=3, 2..=3, 2..=4] if context.is_prose() => true,
        _ => is_called(),
    }
}

fn has_plus(number: &Number) -> bool {
    number.written.starts_with('+')
        || number.written.starts_with("(+") && number.written.contains(')')
}

fn is_labelled(number: &Number) -> bool {
    let context = number.context();

    match number.groups {
        _ if context.is_beside(Cue::Phone) => true,
        [_] if is_time(number) || !context.is_plain() => false,
        _ => context.has(Cue::Phone) && !context.is_beside(Cue::Other),
    }
}

fn is_international(number: &Number) -> bool {
    // An added line of a diff starts with `+` too.
    let is_date = number.starts_with_shape("+####-##-##");
    let is_decimal =
        number.groups.len() == 2 && number.written.contains('.') && number.digits.len() < 11;
    (8..=15).contains(&number.digits.len()) && number.digits[0] != b'0' && !is_date && !is_decimal
}

/// Whether an international number has a length and groups that its zone uses.
fn fits_plan(number: &Number) -> bool {
    let length = number.digits.len();
    let fits_zone = match number.digits[0] {
        b'1' | b'7' => length == 11,
        // Small countries with codes of three digits.
        b'2' | b'3' | b'5' | b'6' if length == 9 => true,
        _ if number.groups.len() == 1 => (10..=13).contains(&length),
        _ => length >= 9,
    };
    let is_decimal = number.groups.len() == 2 && number.written.contains('.');
    let is_date = number.has_shape("+######-##-##");
    fits_zone
        && !is_binary_limit(number)
        && !is_decimal
        && !is_date
        && number.groups.iter().skip(3).all(|group| *group > 1)
}

fn is_north_american(number: &Number) -> bool {
    match number.groups {
        [3, 3, 4] => true,
        [1, 3, 3, 4] => number.digits.starts_with(b"1"),
        [3, 3, 3, 4] => number.digits.starts_with(b"001"),
        _ => false,
    }
}

/// A number dialled within its country, such as `020 7946 0000` or `06 39 98 00 00`.
fn has_trunk_prefix(number: &Number) -> bool {
    let grouped = match number.groups {
        [2, 2, 2, 2, 2] => !number.among_others,
        // The shape of a social security number.
        [3, 2, 4] => false,
        [_] | [2..=5, 5..=8] | [2..=5, 2..=4, 3..=4] => true,
        _ => false,
    };
    grouped
        && !number.written.contains('/')
        && matches!(number.digits, [b'0', b'1'..=b'9', ..])
        && (9..=13).contains(&number.digits.len())
}

/// One that starts with a code in brackets, a trunk prefix or `00`, however the rest is grouped.
fn has_area_code(number: &Number) -> bool {
    let dialled = matches!(number.digits, [b'0', b'1'..=b'9', ..] | [b'0', b'0', b'1'..=b'9', ..]);
    number.written.contains(')') && number.digits.len() >= 8
        || dialled && number.digits.len() >= 9 && matches!(number.groups, [2..=5, _, _, ..])
}

fn is_chinese_mobile(number: &Number) -> bool {
    let is_size = || number.written.parse::<u64>().is_ok_and(|size| size % 1024 == 0);
    matches!(number.groups, [11] | [3, 4, 4])
        && matches!(number.digits, [b'1', b'3'..=b'9', ..])
        && !is_size()
}

/// Unix time, in seconds or milliseconds.
fn is_time(number: &Number) -> bool {
    number.digits[0] == b'1' && matches!(number.groups, [10 | 13])
}

/// Whether it is a power of two, or one less.
fn is_binary_limit(number: &Number) -> bool {
    let is_limit = |value: u64| (value..value + 2).any(u64::is_power_of_two);
    number.written.parse().is_ok_and(is_limit)
}

/// Whether it reads as a date, a decimal, a version, an amount, a range, a sum or a row of small numbers.
fn is_something_else(number: &Number) -> bool {
    let written = number.written;
    let is_year = |at: usize| (1900..2100).contains(&number.value(at..at + 4));
    let is_date = match *number.groups {
        [4, 2, 2] if written.contains('-') => number.value(4..6) <= 12 && number.value(6..8) <= 31,
        [4, 1..=2, 1..=2, ..] => is_year(0),
        [a @ 1..=2, b @ 1..=2, 4, ..] => is_year(a + b) && number.value(0..a) <= 31,
        [4, 4] => is_year(0) && is_year(4),
        [8, ..] => is_year(0) && number.value(4..6) <= 12 && number.value(6..8) <= 31,
        _ => false,
    };
    let dots = written.bytes().filter(|b| *b == b'.').count();
    let is_dotted_quad = dots == 3 && number.groups.iter().all(|group| *group <= 3);
    let is_decimal = dots > 0 && (dots == 1 && !written.contains(')') || written.contains(". "));
    let is_round =
        number.digits.ends_with(b"00000") && (number.digits[0] != b'0' || number.groups.len() > 3);
    is_date
        || is_binary_limit(number)
        || is_decimal
        || is_dotted_quad && number.groups != [2, 2, 2, 2] && !has_area_code(number)
        || is_round
        || written.contains('(') != written.contains(')')
        || written.rfind('(') > written.rfind(')')
        || written.contains("..")
        || written.contains("--")
        || written.contains(" -") && !written.contains(" - ")
        || written.contains("  ")
        || written.contains('\t')
        || number.groups.len() > 6
        || number.groups.iter().skip(2).any(|group| *group == 1)
}
