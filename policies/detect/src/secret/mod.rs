//! Keys, tokens and passwords.

pub mod beside;
mod extent;
mod formats;
pub mod named;
mod names;
pub mod placed;
pub mod prefixed;
pub mod private_key;
pub mod url;

/// Whether a value only shows where a secret goes: a variable, a format, a blank or a placeholder.
fn is_stand_in(value: &str) -> bool {
    const MARKS: &[&str] = &[
        "${",
        "$(",
        "{{",
        "#{",
        "%(",
        "***",
        "...",
        "…",
        "xxxx",
        "your",
        "redacted",
        "placeholder",
        "changeme",
        "op://",
        "%env(",
        "/run/secrets/",
        "enc[",
    ];
    let lower = value.to_ascii_lowercase();
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        name.bytes().all(|b| b.is_ascii_alphabetic() || b == b'_')
            || !name.bytes().any(|b| b.is_ascii_lowercase())
    });
    let is_format = value.starts_with('%') && (value.len() == 2 || value.ends_with('%'));
    let is_bracketed = value.starts_with(['<', '{', '[']) && value.ends_with(['>', '}', ']']);
    is_variable
        || is_format
        || is_bracketed
        || lower.bytes().all(|b| matches!(b, b'x' | b'*'))
        || MARKS.iter().any(|mark| lower.contains(mark))
}

/// Whether capitals, small letters and digits alternate more often than in names made of words.
fn looks_random(value: &str) -> bool {
    let changes = value.as_bytes().windows(2).filter(|pair| {
        matches!(
            pair,
            [b'a'..=b'z', b'A'..=b'Z' | b'0'..=b'9']
                | [b'A'..=b'Z', b'0'..=b'9']
                | [b'0'..=b'9', b'a'..=b'z' | b'A'..=b'Z']
        )
    });
    let needed = if has_digit_and_letter(value) { value.len() / 5 } else { value.len() / 4 + 1 };
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    let is_hex = value.len() >= 32 && value.bytes().all(|b| b.is_ascii_hexdigit() || b == b'-');
    // Names have a capital in every five letters or so, and random letters in every two.
    let needed = if is_hex || capitals * 3 > value.len() { 0 } else { needed };
    changes.count() >= needed.max(4)
}

/// Whether a long value mixes letters, digits and punctuation as a generator does.
fn is_scrambled(value: &str) -> bool {
    const SYNTAX: [&str; 7] = ["${", "{{", "://", "a-z", "A-Z", "0-9", "]("];
    let value = value.strip_prefix("django-insecure-").unwrap_or(value);
    let class = |b: u8| (b.is_ascii_digit(), b.is_ascii_lowercase(), b.is_ascii_uppercase());
    let changes = value.as_bytes().windows(2).filter(|pair| class(pair[0]) != class(pair[1]));
    value.len() >= extent::SHORTEST_KEY
        && value.bytes().all(|b| b.is_ascii_graphic())
        && value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '?'])
        && has_digit_and_letter(value)
        && changes.count() * 5 >= value.len() * 2
        && !value.starts_with("$(")
        && !SYNTAX.iter().any(|mark| value.contains(mark))
}

fn has_digit_and_letter(value: &str) -> bool {
    value.bytes().any(|b| b.is_ascii_digit()) && value.bytes().any(|b| b.is_ascii_alphabetic())
}

/// Whether a password is unusual enough to be replaced wherever it occurs.
fn is_distinctive(password: &str) -> bool {
    let has_capital = password.bytes().any(|b| b.is_ascii_uppercase());
    let has_symbol = password.bytes().any(|b| b"!@#$%^&*+?".contains(&b));
    let shortest = if has_capital || has_symbol { 8 } else { 10 };
    password.len() >= shortest && (has_digit_and_letter(password) || has_capital && has_symbol)
        || is_random_letters(password)
}

/// Whether a password is words with a symbol or a number, as people choose them and as code does not name things.
fn is_chosen(password: &str) -> bool {
    let (words, lower) =
        (password.trim_end_matches(|c: char| c.is_ascii_digit()), password.to_ascii_lowercase());
    let number = &password[words.len()..];
    let has_symbol = password.bytes().skip(1).any(|b| b"!@#$%^&*+?".contains(&b));
    is_distinctive(password)
        && password.starts_with(char::is_alphanumeric)
        && !password.contains(['.', '(', '[', '<', '{', '/', ':'])
        && !["pass", "pwd"].iter().any(|it| lower.contains(it))
        && (has_symbol
            || number.len() >= 2 && !["16", "32", "64", "128", "256", "512"].contains(&number))
}

/// Whether what stands for a password is a type's name, or a variable's that is about passwords.
fn is_about_passwords(value: &str) -> bool {
    let is_a_name = value.bytes().all(|b| b.is_ascii_alphanumeric() || b"_.".contains(&b))
        && is_identifier(value);
    let has_word_inside = ["_password", ".password"].iter().any(|it| value.contains(it))
        || value.starts_with(char::is_lowercase)
            && value.contains("Password")
            && !value.ends_with("123");
    is_a_name
        && (has_word_inside || ["String", "Hash", "Hasher"].iter().any(|it| value.ends_with(it)))
}

/// Whether most of a value is words, as in `base64UrlEncodedToken`.
fn is_identifier(value: &str) -> bool {
    let is_word = |word: &&str| {
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();
        word.len() >= 3
            && can_be_spoken(word)
            && (capitals <= 1 || capitals == word.len() && value.contains('_'))
    };
    // Three letters are often a word by chance.
    let in_words: usize = crate::scanning::words(value)
        .filter(is_word)
        .map(|word| if word.len() == 3 { 2 } else { word.len() })
        .sum();
    in_words * 5 >= value.bytes().filter(u8::is_ascii_alphanumeric).count() * 3
}

fn can_be_spoken(word: &str) -> bool {
    let is_vowel = |c: char| "aeiouyAEIOUY".contains(c);
    word.matches(is_vowel).count() * 6 >= word.len()
        && word.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Whether a value of letters alone is no word or name.
fn is_random_letters(value: &str) -> bool {
    value.len() >= 12
        && value.bytes().all(|b| b.is_ascii_alphabetic())
        && value.contains(char::is_lowercase)
        && !is_identifier(value)
}
