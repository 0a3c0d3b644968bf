//! Payment card numbers.

use super::Number;
use crate::context::Cue;

/// A network's prefix and length, and the right check digit.
pub fn has_usual_form(number: &Number) -> bool {
    may_be_card(number) && is_issued(number)
}

pub fn is_card(number: &Number) -> bool {
    // Unix time in milliseconds, microseconds or nanoseconds.
    let is_time = number.digits[0] == b'1' && matches!(number.groups, [13 | 16 | 19]);
    if is_time || !may_be_card(number) || number.digits.iter().all(|d| *d == number.digits[0]) {
        return false;
    }
    let context = number.context();
    if context.has(Cue::Card) {
        // The first three groups of a longer number pass by chance.
        return is_issued(number) || !number.among_others || number.groups.len() == 1;
    }
    match number.groups {
        _ if !is_issued(number) || context.is_beside(Cue::Other) => false,
        [4, 4, 4, 4] | [4, 4, 4, 4, 3] | [4, 6, 4 | 5] => {
            !number.among_others || context.is_prose()
        }
        [15 | 16] => {
            !is_in_table(number)
                && !is_first_argument(number)
                && !context.before.ends_with(['-', '.', '/'])
        }
        _ => context.is_prose(),
    }
}

fn may_be_card(number: &Number) -> bool {
    // Some stretch of any long row of small numbers passes the Luhn check by chance.
    let stands_out =
        !number.among_others || matches!(number.groups, [_] | [4, 4, 4, 4, ..] | [4, 6, 4 | 5]);
    stands_out
        && number.digits.len() >= 12
        && number.suffix.is_empty()
        && number.written.bytes().all(|b| matches!(b, b'0'..=b'9' | b' ' | b'-'))
        && passes_luhn(number.digits)
}

/// Whether a neighbour is as long and fails the check, as in a table of constants.
fn is_in_table(number: &Number) -> bool {
    let (context, other) = (number.context(), |c: char| !c.is_ascii_digit());
    // The outermost piece of each side may have been cut.
    let before = context.before.split(other).skip(1);
    let mut neighbours = before.chain(context.after.rsplit(other).skip(1));
    neighbours.any(|digits| digits.len() >= 14 && !passes_luhn(digits.as_bytes()))
}

/// Whether code passes it as a number, as in `f(N, …)` and `f([N, …])`. Code passes a card's as text.
fn is_first_argument(number: &Number) -> bool {
    let context = number.context();
    let callee = context.before.trim_end().trim_end_matches('[').strip_suffix('(');
    let is_call =
        |it: &str| it.ends_with(|c: char| c.is_ascii_lowercase()) && !it.ends_with("values");
    callee.is_some_and(is_call) && context.after.starts_with(',')
}

/// Whether a card network issues numbers of this prefix and length.
fn is_issued(number: &Number) -> bool {
    let length = number.digits.len();
    match number.value(0..4) {
        // Visa
        4000..=4999 => matches!(length, 13 | 16 | 19),
        // Mastercard
        2221..=2720 | 5100..=5599 => length == 16,
        // American Express
        3400..=3499 | 3700..=3799 => length == 15,
        // Diners Club
        3000..=3059 | 3600..=3699 | 3800..=3999 => length >= 14,
        // Mir, JCB, Maestro, Discover, RuPay and UnionPay
        2200..=2204 | 3528..=3589 | 5000..=5099 | 5600..=6999 | 8100..=8299 => length >= 16,
        _ => false,
    }
}

fn passes_luhn(digits: &[u8]) -> bool {
    let weighted = digits.iter().rev().enumerate().map(|(place, digit)| {
        let value = u32::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    });
    weighted.sum::<u32>() % 10 == 0
}
