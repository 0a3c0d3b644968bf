//! The tokens in a text, from the class of each character and of the one before it.

use std::array;
use std::sync::LazyLock;

use super::Estimate;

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
/// The likely weight is in the upper half, so that one addition sums both.
static ASCII: LazyLock<[[u32; 128]; 128]> = LazyLock::new(|| {
    array::from_fn(|before| {
        array::from_fn(|now| {
            let (high, likely) = weight(char::from(before as u8), char::from(now as u8));
            (likely << 16 | high) as u32
        })
    })
});

/// The weights of this many ASCII characters fit in half an entry.
const RUN_BYTES: usize = 256;

/// Adds a text to a total that is in hundredths of a token.
pub fn weigh(mut text: &str, total: &mut Estimate) {
    let (ascii, mut before) = (&*ASCII, '\0');
    while !text.is_empty() {
        let run;
        (run, text) = text.split_at(text.floor_char_boundary(RUN_BYTES));
        if before.is_ascii() && run.is_ascii() {
            let entry =
                |before: u8, now: u8| ascii[usize::from(before & 127)][usize::from(now & 127)];
            let bytes = run.as_bytes();
            let rest = bytes.iter().zip(&bytes[1..]).map(|(before, now)| entry(*before, *now));
            let sum = u64::from(entry(before as u8, bytes[0]) + rest.sum::<u32>());
            total.add(Estimate { high: sum & 0xffff, likely: sum >> 16 }, 1);
            before = bytes[bytes.len() - 1].into();
            continue;
        }
        for now in run.chars() {
            let (high, likely) = weight(before, now);
            total.add(Estimate { high, likely }, 1);
            before = now;
        }
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_table_gives_what_the_rules_give() {
        let every: String = ('\0'..='\u{7f}').collect();
        for text in
            [" 1".repeat(999), every.repeat(9), format!("{}é{every}语{every}", "a".repeat(255))]
        {
            let mut total = Estimate { high: 0, likely: 0 };
            weigh(&text, &mut total);
            let pairs = ['\0'].into_iter().chain(text.chars()).zip(text.chars());
            let weights = pairs.map(|(before, now)| weight(before, now));
            let expected = weights.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
            assert_eq!((total.high, total.likely), expected);
        }
    }
}
