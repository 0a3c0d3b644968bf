//! Payment card numbers.

use super::number::Number;

pub fn is_card(number: &Number) -> bool {
    // Some stretch of any long row of small numbers passes the Luhn check by chance.
    let stands_out =
        !number.among_others || matches!(number.groups, [_] | [4, 4, 4, 4, ..] | [4, 6, 4 | 5]);
    stands_out
        && is_issued(number.digits)
        && number.written.bytes().all(|b| matches!(b, b'0'..=b'9' | b' ' | b'-'))
        && passes_luhn(number.digits)
}

/// Whether a card network issues numbers of this prefix and length.
fn is_issued(digits: &str) -> bool {
    let prefix = digits.get(..4).and_then(|prefix| prefix.parse::<u16>().ok());
    match prefix.unwrap_or_default() {
        // Visa
        4000..=4999 => matches!(digits.len(), 13 | 16 | 19),
        // Mastercard
        2221..=2720 | 5100..=5599 => digits.len() == 16,
        // American Express
        3400..=3499 | 3700..=3799 => digits.len() == 15,
        // Diners Club
        3000..=3059 | 3600..=3699 | 3800..=3999 => digits.len() >= 14,
        // Mir, JCB, Maestro, Discover, RuPay and UnionPay
        2200..=2204 | 3528..=3589 | 5000..=5099 | 5600..=6999 | 8100..=8299 => digits.len() >= 16,
        _ => false,
    }
}

fn passes_luhn(digits: &str) -> bool {
    let weighted = digits.bytes().rev().enumerate().map(|(place, digit)| {
        let value = u32::from(digit - b'0') << (place % 2);
        value / 10 + value % 10
    });
    weighted.sum::<u32>() % 10 == 0
}
