//! The tokens in a text, from the class of each character and of the one before it.

use std::array;
use std::sync::LazyLock;

use super::Pair;

/// For each letter from `a` to `z`, those that often follow it in English and in code. Tokenizers
/// have learnt to merge such pairs, and split random text or other languages far more often.
const FOLLOWERS: [&str; 26] = [
    "bcdgilmnprsty",
    "aeluy",
    "aehiklort",
    "adeiorsu",
    "acdeflmnprstvx",
    "eioru",
    "er",
    "aeiot",
    "abcdefglmnorstv",
    "",
    "e",
    "adefilosy",
    "aeiop",
    "acdegiost",
    "cdflmnoprstuvw",
    "aeiloprtuy",
    "",
    "aeikmorstuy",
    "ehiopstu",
    "adehiorstuy",
    "blnrst",
    "ae",
    "ahinor",
    "t",
    "o",
    "",
];

/// [`weight`] for each pair of ASCII characters, since every request's whole history is weighed.
static ASCII: LazyLock<[[(u8, u8); 128]; 128]> = LazyLock::new(|| {
    array::from_fn(|before| {
        array::from_fn(|now| {
            let (high, likely) = weight(char::from(before as u8), char::from(now as u8));
            (high as u8, likely as u8)
        })
    })
});

/// Adds a text to a total that is in hundredths of a token.
pub fn weigh(text: &str, total: &mut Pair) {
    let (ascii, mut before, mut sum) = (&*ASCII, '\0', *total);
    for now in text.chars() {
        let known = ascii.get(before as usize).and_then(|row| row.get(now as usize));
        let (high, likely) =
            known.map_or_else(|| weight(before, now), |it| (it.0.into(), it.1.into()));
        sum.high += high;
        sum.likely += likely;
        before = now;
    }
    *total = sum;
}

/// The high and the likely weight. No byte-level tokenizer needs more than a token for a byte.
fn weight(before: char, now: char) -> (u64, u64) {
    match (before, now) {
        ('a'..='z' | 'A'..='Z', 'a'..='z') if often_follows(before, now) => (15, 3),
        ('A'..='Z', 'A'..='Z') if often_follows(before, now) => (60, 20),
        ('a'..='z' | 'A'..='Z', 'a'..='z') | ('A'..='Z', 'A'..='Z') => (100, 50),
        (_, 'a'..='z' | 'A'..='Z') => (100, 90),
        // A space joins the word after it, but not a number.
        (' ', '0'..='9') => (190, 120),
        (_, ' ' | '-' | '=' | '*' | '#' | '_' | '.') if before == now => (25, 5),
        (_, ' ') => (10, 0),
        (_, '\0'..='\u{7f}') => (100, 60),
        (_, '\u{80}'..='\u{7ff}') => (150, 40),
        (_, '\u{3000}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}') => (250, 100),
        (_, '\u{800}'..='\u{ffff}') => (300, 70),
        _ => (400, 200),
    }
}

fn often_follows(first: char, second: char) -> bool {
    let index = usize::from(first.to_ascii_lowercase() as u8 - b'a');
    FOLLOWERS[index].bytes().any(|follower| follower == second.to_ascii_lowercase() as u8)
}
