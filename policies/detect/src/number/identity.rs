//! Numbers that a state gives to a person.

use super::Number;
use crate::context::Cue;

pub fn has_ssn_form(number: &Number) -> bool {
    number.has_shape("###-##-####") && number.suffix.is_empty()
}

/// A US social security number: in its usual form and one that can be issued, or else named.
pub fn is_ssn(number: &Number) -> bool {
    if !matches!(number.groups, [9] | [3, 2, 4]) || number.written.starts_with(['+', '(']) {
        return false;
    }
    let can_be_issued = !matches!(number.value(0..3), 0 | 666 | 900..)
        && number.value(3..5) != 0
        && number.value(5..9) != 0;
    has_ssn_form(number) && can_be_issued || number.context().has(Cue::Ssn)
}

/// A Chinese resident identity number: a region, a date of birth, a serial number and the check
/// character of ISO 7064 MOD 11-2.
pub fn is_chinese_id(number: &Number) -> bool {
    let check = match (number.groups, number.suffix) {
        ([18] | [6, 8, 4], "") => number.value(17..18),
        ([17] | [6, 8, 3], "X" | "x") => 10,
        _ => return false,
    };
    let sum = (0..17).fold(0, |sum, place| (sum + number.value(place..place + 1)) * 2 % 11);
    (sum + check) % 11 == 1
        && matches!(number.value(0..2), 11..=15 | 21..=23 | 31..=37 | 41..=46 | 50..=54 | 61..=65 | 71 | 81..=83)
        && (1900..2100).contains(&number.value(6..10))
        && (1..=12).contains(&number.value(10..12))
        && (1..=31).contains(&number.value(12..14))
}
