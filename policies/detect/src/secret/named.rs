//! Secrets known by what comes before them: a name that they are assigned to, or an HTTP scheme.

use std::ops::Range;

use super::extent::{SHORTEST_KEY, key_at, password_at, token_at};
use super::names::{LONGEST_PAIR, kind_in_address, kind_named, name_before, paired_name};
use super::{
    has_digit_and_letter, is_about_passwords, is_chosen, is_distinctive, is_identifier,
    is_scrambled, is_stand_in, looks_random,
};
use crate::Kind;
use crate::marks::Marks;
use crate::scanning::{behind, is_word_byte, run, starts_line};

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
        let value = token_at(text, scheme.end);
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
        if let Some(kind) = kind_named(name).or_else(|| kind_in_address(text, sign))
            && let Some(span) = value_after(text, sign, kind, name)
        {
            at = span.end;
            found(kind, span);
        }
    }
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
    start += run(&bytes[start..], |b| b == b' ' || b == b'\t');
    start += line_break_before_value(&text[start..]);
    let is_setting = start == sign + 1 && bytes[sign] == b'=';
    start += usize::from(bytes.get(start) == Some(&b'\\'));
    let is_quoted = matches!(bytes.get(start)?, b'"' | b'\'' | b'`');
    start += usize::from(is_quoted);
    start += if text[start..].starts_with("base64:") { "base64:".len() } else { 0 };

    // With punctuation and no quotes, only a variable of the environment is not an expression.
    let is_environment =
        !name.bytes().any(|b| b.is_ascii_lowercase()) && (is_setting || bytes[sign] == b':');
    let ends_line =
        |value: &str| matches!(bytes.get(start + value.len()), None | Some(b'\r' | b'\n'));
    let is_alone = |value: &str| {
        kind == Kind::Password
            && ends_line(value)
            && starts_line(behind(text, sign, LONGEST_PAIR).trim_end().trim_end_matches(name))
    };
    if let Some(value) = (is_quoted || is_environment || kind == Kind::Password)
        .then(|| password_at(text, start, true))
        .flatten()
        && (is_quoted || is_environment || is_alone(value))
        && is_scrambled(value)
        && !["op://", "%env(", "ENC["].iter().any(|it| value.starts_with(it))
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
        _ => Some(token_at(text, start))
            .filter(|it| !text[start + it.len()..].starts_with([':', '!', '?']))
            .unwrap_or_else(|| key_at(text, start)),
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
    let is_argument =
        matches!(bytes.get(end), Some(b',' | b')')) && value.bytes().all(is_word_byte);
    let is_surely_chosen = kind == Kind::Password
        && !is_quoted
        && (is_setting && !is_argument || is_alone(value))
        && is_chosen(value);
    let is_secret = match kind {
        _ if value.starts_with("required|") || value.starts_with("nullable|") => false,
        _ if kind == Kind::Password
            && !is_quoted
            && !is_environment
            && is_about_passwords(value) =>
        {
            false
        }
        _ if is_surely_chosen => true,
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
                || (is_quoted || is_setting)
                    && has_long_mixed_part(value)
                    && !(name.ends_with("STORAGE_KEY")
                        && is_identifier(value)
                        && value.contains(['_', '/']))
        }
    };
    (is_secret && is_whole && (!is_expression || is_surely_chosen) && !is_stand_in(value))
        .then_some(start..end)
}

/// How many bytes lead to a value on the next line: a quoted one, or that of YAML's `|` or `>-`.
fn line_break_before_value(rest: &str) -> usize {
    let opener =
        ["|-", ">-", "|", "("].into_iter().find(|it| rest.starts_with(it)).unwrap_or_default();
    let next_line = rest[opener.len()..]
        .strip_prefix("\r\n")
        .or_else(|| rest[opener.len()..].strip_prefix('\n'));
    let Some(line) = next_line else { return 0 };
    let value = &line[run(line.as_bytes(), |b| b == b' ' || b == b'\t')..];
    let is_value = value.len() < line.len()
        && (opener.starts_with(['|', '>']) || value.starts_with(['"', '\'']));
    if is_value { rest.len() - value.len() } else { 0 }
}

fn has_long_mixed_part(value: &str) -> bool {
    value.split(['-', '_', '.', '/']).any(|part| part.len() >= 12 && has_digit_and_letter(part))
}
