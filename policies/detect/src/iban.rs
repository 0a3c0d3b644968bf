//! International bank account numbers.

use std::ops::Range;

use crate::Kind;
use crate::scanning::{is_word_next, starts_word};

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let bytes = text.as_bytes();
    for (start, head) in bytes.windows(4).enumerate() {
        if head[2].is_ascii_digit()
            && head[1].is_ascii_alphabetic()
            && head[3].is_ascii_digit()
            && starts_word(bytes, start)
            && let Some(length) = length_in([head[0], head[1]].map(|b| b.to_ascii_uppercase()))
            && let Some(written) = read(&bytes[start..], length)
        {
            found(Kind::Iban, start..start + written);
        }
    }
}

/// How many bytes hold a valid number of `length` characters, bare or in groups.
fn read(bytes: &[u8], length: usize) -> Option<usize> {
    let (mut characters, mut at) = (Vec::with_capacity(length), 0);
    while characters.len() < length {
        at += usize::from(matches!(bytes.get(at)?, b' ' | b'-'));
        characters.push(char::from(*bytes.get(at)?).to_digit(36)?);
        at += 1;
    }
    characters.rotate_left(4);
    let shift = |value: u32| if value < 10 { 10 } else { 100 };
    let remainder = characters.iter().fold(0, |sum, value| (sum * shift(*value) + value) % 97);
    (remainder == 1 && !is_word_next(bytes[at..].iter())).then_some(at)
}

/// The length that a country has registered under ISO 13616.
fn length_in(country: [u8; 2]) -> Option<usize> {
    Some(match &country {
        b"NO" => 15,
        b"BE" => 16,
        b"DK" | b"FI" | b"FK" | b"FO" | b"GL" | b"NL" | b"SD" => 18,
        b"MK" | b"SI" => 19,
        b"AT" | b"BA" | b"EE" | b"KZ" | b"LT" | b"LU" | b"MN" | b"XK" => 20,
        b"CH" | b"HR" | b"LI" | b"LV" => 21,
        b"BG" | b"BH" | b"CR" | b"DE" | b"GB" | b"GE" | b"IE" | b"ME" | b"RS" | b"VA" => 22,
        b"AE" | b"GI" | b"IL" | b"IQ" | b"OM" | b"SO" | b"TL" => 23,
        b"AD" | b"CZ" | b"ES" | b"MD" | b"PK" | b"RO" | b"SA" | b"SE" | b"SK" | b"TN" | b"VG" => 24,
        b"LY" | b"PT" | b"ST" => 25,
        b"IS" | b"TR" => 26,
        b"BI" | b"DJ" | b"FR" | b"GR" | b"IT" | b"MC" | b"MR" | b"SM" => 27,
        b"AL" | b"AZ" | b"BY" | b"CY" | b"DO" | b"GT" | b"HN" | b"HU" | b"LB" | b"NI" | b"PL"
        | b"SV" => 28,
        b"BR" | b"EG" | b"PS" | b"QA" | b"UA" => 29,
        b"JO" | b"KW" | b"MU" | b"YE" => 30,
        b"MT" | b"SC" => 31,
        b"LC" => 32,
        b"RU" => 33,
        _ => return None,
    })
}
