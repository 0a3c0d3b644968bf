//! Secrets known by what comes before them: a name that they are assigned to, or an HTTP scheme.

use std::ops::Range;

use super::{
    has_digit_and_letter, is_distinctive, is_identifier, is_scrambled, is_stand_in, looks_random,
};
use crate::Kind;
use crate::marks::Marks;
use crate::scanning::{behind, is_word_byte, run, run_back, words};

pub const SHORTEST_KEY: usize = 16;
const LONGEST_PASSWORD: usize = 128;
const LONGEST_NAME: usize = 48;
/// How far before `value:` its `name:` may start.
const LONGEST_PAIR: usize = 160;

static SCHEMES: Marks<()> = Marks::new(&[
    ("Bearer ", ()),
    ("bearer ", ()),
    (": Basic ", ()),
    ("\"Basic ", ()),
    ("'Basic ", ()),
    (": token ", ()),
]);

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    SCHEMES.each(text, |scheme, ()| {
        let value = key_at(text, scheme.end);
        let is_opaque = looks_random(value) || has_digit_and_letter(value);
        if value.len() >= SHORTEST_KEY && is_opaque && !is_stand_in(value) {
            found(Kind::Token, scheme.end..scheme.end + value.len());
        }
    });
    let (bytes, mut at) = (text.as_bytes(), 0);
    while let Some(skip) = bytes[at..].iter().position(|b| matches!(b, b'=' | b':')) {
        let sign = at + skip;
        at = sign + 1;
        let name = name_before(text, sign);
        let name = paired_name(text, sign, name).unwrap_or(name);
        if let Some(kind) = kind_named(name).or_else(|| kind_in_query(text, sign))
            && let Some(span) = value_after(text, sign, kind, name)
        {
            at = span.end;
            found(kind, span);
        }
    }
}

/// The name before `=` or `:`, over any quotes, emphasis and a string type. "Key" takes the word
/// before it along, as in "API key".
pub fn name_before(text: &str, sign: usize) -> &str {
    let near = behind(text, sign, LONGEST_NAME);
    let near = near.trim_end_matches([' ', '"', '\'', '\\', ']', '*', '`']);
    let typed = [": &str", ": str", ": string"].iter().find_map(|name| near.strip_suffix(name));
    let near = typed.unwrap_or(near);
    let start_of_last =
        |text: &str| text.len() - run_back(text.as_bytes(), |b| is_word_byte(b) || b == b'-');
    let (before, name) = near.split_at(start_of_last(near));
    match before.strip_suffix([' ', '.']) {
        Some(before) if name.eq_ignore_ascii_case("key") => &near[start_of_last(before)..],
        _ => name,
    }
}

/// The name in `name: DB_PASSWORD` or `key="ApiKey"`, if this is the sign of the `value` after it.
fn paired_name<'a>(text: &'a str, sign: usize, name: &str) -> Option<&'a str> {
    // Between the words stand quotes, indentation, line numbers and escaped line breaks.
    fn to_last_word(mut text: &str) -> &str {
        loop {
            text = text.trim_end_matches(|c: char| !c.is_ascii_alphabetic());
            match ["\\n", "\\r", "\\t"].iter().find_map(|escape| text.strip_suffix(escape)) {
                Some(rest) => text = rest,
                None => return text,
            }
        }
    }
    name.eq_ignore_ascii_case("value").then_some(())?;
    let near = behind(text, sign, LONGEST_PAIR);
    let near = to_last_word(to_last_word(near).strip_suffix(name)?);
    let paired = name_before(near, near.len());
    let label = words(to_last_word(near.strip_suffix(paired)?)).last()?;
    ["name", "key"].iter().any(|word| word.eq_ignore_ascii_case(label)).then_some(paired)
}

/// The kind of secret that goes by this name.
pub fn kind_named(name: &str) -> Option<Kind> {
    const ENDINGS: [(&str, Kind); 18] = [
        ("tls.key", Kind::PrivateKey),
        ("key", Kind::ApiKey),
        ("secret", Kind::ApiKey),
        ("key_base", Kind::ApiKey),
        ("token", Kind::Token),
        ("password", Kind::Password),
        ("passwd", Kind::Password),
        ("passphrase", Kind::Password),
        ("_pass", Kind::Password),
        ("_pwd", Kind::Password),
        ("requirepass", Kind::Password),
        ("masterauth", Kind::Password),
        ("storepass", Kind::Password),
        ("keypass", Kind::Password),
        ("key-data", Kind::PrivateKey),
        ("auth_salt", Kind::ApiKey),
        ("nonce_salt", Kind::ApiKey),
        ("in_salt", Kind::ApiKey),
    ];
    const SECRET_KEYS: &[&str] = &[
        "api",
        "apikey",
        "access",
        "secret",
        "secretkey",
        "private",
        "auth",
        "signing",
        "master",
        "encryption",
        "account",
        "license",
        "subscription",
        "app",
        "client",
        "admin",
        "service",
    ];
    const OPEN: &[&str] =
        &["public", "pub", "publishable", "cache", "page", "next", "gpg", "continuation"];
    let ends_with = |ending: &str| {
        let tail = name.len().checked_sub(ending.len()).map(|start| &name.as_bytes()[start..]);
        tail.is_some_and(|tail| tail.eq_ignore_ascii_case(ending.as_bytes()))
    };
    if ["pwd", "pass", "psk"].iter().any(|it| it.eq_ignore_ascii_case(name))
        && name != "PWD"
        && name != "PASS"
    {
        return Some(Kind::Password);
    }
    if name == "auth" {
        return Some(Kind::Token);
    }
    let (ending, kind) = ENDINGS.into_iter().find(|(ending, _)| ends_with(ending))?;
    let has =
        |list: &[&str]| words(name).any(|word| list.iter().any(|w| w.eq_ignore_ascii_case(word)));
    // Most keys in code are those of maps. In the environment they are those of services.
    let is_secret = ending != "key" || name.ends_with("_KEY") || has(SECRET_KEYS);
    (is_secret && !has(OPEN)).then_some(kind)
}

/// In an address, a name as short as `key` is a secret's too.
fn kind_in_query(text: &str, sign: usize) -> Option<Kind> {
    let near = behind(text, sign, LONGEST_NAME)
        .rsplit_once(['?', '&'])
        .filter(|_| text.as_bytes()[sign] == b'=')?
        .1;
    let is_secret =
        ["key", "appid", "auth", "sig", "signature", "x-amz-signature", "x-goog-signature"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(near));
    is_secret.then_some(Kind::ApiKey)
}

fn value_after(text: &str, sign: usize, kind: Kind, name: &str) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let mut start = sign + 1;
    if matches!(&bytes[sign..], [b':', b'=', ..] | [b'=', b'>', ..]) {
        start += 1;
    }
    if bytes[start..].starts_with(b"** ") {
        start += 2;
    }
    start += run(&bytes[start..], |b| b == b' ');
    let is_setting = start == sign + 1 && bytes[sign] == b'=';
    start += usize::from(bytes.get(start) == Some(&b'\\'));
    let is_quoted = matches!(bytes.get(start)?, b'"' | b'\'' | b'`');
    start += usize::from(is_quoted);
    start += if text[start..].starts_with("base64:") { "base64:".len() } else { 0 };

    // With punctuation and no quotes, only a variable of the environment is not an expression.
    let is_environment =
        !name.bytes().any(|b| b.is_ascii_lowercase()) && (is_setting || bytes[sign] == b':');
    if (is_quoted || is_environment)
        && let Some(value) = password_at(text, start, true).filter(|value| is_scrambled(value))
        && (!is_quoted
            || bytes
                .get(start + value.len())
                .is_some_and(|b| [b'\\', bytes[start - 1]].contains(b)))
        && !value.starts_with([')', ',', ';', '}'])
    {
        return Some(start..start + value.len());
    }
    let value = match kind {
        // The brace closes `${NAME:=value}` or a map.
        Kind::Password => password_at(text, start, is_quoted)
            .map(|it| if is_quoted || it.contains('{') { it } else { it.trim_end_matches('}') })?,
        _ => key_at(text, start),
    };
    let end = start + value.len();
    let is_whole = match bytes.get(end) {
        Some(b'"' | b'\'' | b'`' | b'\\') | None => true,
        Some(next) => !is_quoted && !b"([<:!?".contains(next),
    };
    // Without quotes, it may be an expression.
    let is_expression = !is_quoted
        && !looks_random(value)
        && (value.contains(['.', '(', '[', '<', ':']) && !is_setting
            || value.contains(['(', '['])
            || matches!(bytes.get(end), Some(b',' | b';' | b')'))
                && (!is_setting || is_identifier(value) || value.contains('.')));
    let is_type = [" =", " {", " |"].iter().any(|next| text[end..].starts_with(next));
    let is_variable = !is_setting
        && (bytes[sign] == b'=' || value.contains('_'))
        && value.bytes().all(is_word_byte);
    let is_letters = value.len() >= SHORTEST_KEY
        && value.bytes().all(|b| b.is_ascii_lowercase())
        && !["pass", "secret", "token", "key"].iter().any(|it| value.contains(it));
    let is_secret = match kind {
        _ if !is_quoted && !is_setting && bytes[sign] == b'=' && is_identifier(value) => false,
        _ if !is_quoted && !is_environment && kind != Kind::Password && is_identifier(value) => {
            false
        }
        _ if is_letters && is_environment => true,
        _ if name.len() <= 4
            && kind == Kind::Password
            && (value.contains('/') || is_identifier(value) && !is_setting && !is_quoted) =>
        {
            false
        }
        _ if is_type && !is_quoted && !is_setting => false,
        // The quote closed a prompt, as in `ask("Password:")`.
        Kind::Password if value.starts_with([')', ',', ';', '}']) => false,
        Kind::Password => {
            is_distinctive(value) && (is_quoted || !is_variable || looks_random(value))
        }
        _ if value.len() < SHORTEST_KEY || value.starts_with(['/', '.']) && value.contains('.') => {
            false
        }
        _ => {
            looks_random(value)
                || is_letters && !is_identifier(value)
                || (is_quoted || is_setting) && has_long_mixed_part(value)
        }
    };
    (is_secret && is_whole && !is_expression && !is_stand_in(value)).then_some(start..end)
}

fn has_long_mixed_part(value: &str) -> bool {
    value.split(['-', '_', '.', '/']).any(|part| part.len() >= 12 && has_digit_and_letter(part))
}

/// The characters of base64 and of tokens that start here.
pub fn key_at(text: &str, start: usize) -> &str {
    let bytes = &text.as_bytes()[start..];
    let length = run(bytes, |b| is_word_byte(b) || b"-+/.~".contains(&b));
    let padding = run(&bytes[length..], |b| b == b'=').min(2);
    text[start..start + length + padding].trim_end_matches('.')
}

/// The characters up to white space or a quote, and without quotes up to the end of an expression.
pub fn password_at(text: &str, start: usize, is_quoted: bool) -> Option<&str> {
    let bytes = &text.as_bytes()[start..text.len().min(start + LONGEST_PASSWORD)];
    let length =
        run(bytes, |b| b > b' ' && !b"\"'`\\".contains(&b) && (is_quoted || !b",;)".contains(&b)));
    let password = text.get(start..start + length).filter(|_| length < LONGEST_PASSWORD)?;
    // In a query, `&name=` starts the next parameter.
    let next = password.split_once('&').filter(|(_, rest)| !is_quoted && rest.contains('='));
    Some(next.map_or(password, |(password, _)| password))
}
