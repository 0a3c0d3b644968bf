//! Phone numbers.

use super::number::Number;

pub fn is_phone(number: &Number) -> bool {
    if number.written.starts_with('+') {
        return is_international(number);
    }
    is_north_american(number) || has_trunk_prefix(number)
}

fn is_international(number: &Number) -> bool {
    // An added line of a diff starts with `+` too.
    let is_date = number.starts_with_shape("+####-##-##");
    let is_decimal =
        number.groups.len() == 2 && number.written.contains('.') && number.digits.len() < 11;
    number.digits.len() <= 15 && !number.digits.starts_with('0') && !is_date && !is_decimal
}

fn is_north_american(number: &Number) -> bool {
    match number.groups {
        [3, 3, 4] => true,
        [1, 3, 3, 4] => number.digits.starts_with('1'),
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
        && matches!(number.digits.as_bytes(), [b'0', b'1'..=b'9', ..])
        && (9..=13).contains(&number.digits.len())
}
