//! Backslash escapes.

use std::iter::Peekable;
use std::str::Chars;

/// The script that stands between backquotes.
pub fn in_backquotes(text: &str, in_double_quotes: bool) -> String {
    let mut chars = text.chars().peekable();
    let escapable = |c: &char| matches!(c, '$' | '`' | '\\') || (in_double_quotes && *c == '"');
    std::iter::from_fn(|| match chars.next()? {
        '\\' => chars.next_if(escapable).or(Some('\\')),
        c => Some(c),
    })
    .collect()
}

/// The value of `$'text'`, which ends at a NUL. Several escaped bytes may make one character.
pub fn ansi_c(text: &str) -> String {
    let (mut chars, mut bytes) = (text.chars().peekable(), Vec::new());
    while let Some(next) = chars.next() {
        let is_character = chars.peek().is_some_and(|it| matches!(it, 'u' | 'U'));
        match (next == '\\').then(|| escape(&mut chars)).flatten() {
            Some(byte) if !is_character => bytes.push(byte as u8),
            other => bytes.extend(other.unwrap_or(next).encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    String::from_utf8_lossy(bytes.split(|byte| *byte == 0).next().unwrap_or_default()).into()
}

/// Consumes what follows a backslash, if it is an escape. All but `\u` and `\U` stand for one byte.
fn escape(chars: &mut Peekable<Chars>) -> Option<char> {
    let mut ahead = chars.clone();
    let byte = |code: u32| char::from(code as u8);
    let decoded = match ahead.next()? {
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        c @ ('\\' | '\'' | '"' | '?') => c,
        'c' => byte(u32::from(ahead.next()?) & 0x1f),
        'x' if ahead.next_if_eq(&'{').is_some() => {
            let code = number(&mut ahead, 16, usize::MAX);
            ahead.next_if_eq(&'}');
            byte(code.unwrap_or(0))
        }
        'x' => byte(number(&mut ahead, 16, 2)?),
        'u' => char::from_u32(number(&mut ahead, 16, 4)?)?,
        'U' => char::from_u32(number(&mut ahead, 16, 8)?)?,
        _ => return number(chars, 8, 3).map(byte),
    };
    *chars = ahead;
    Some(decoded)
}

fn number(chars: &mut Peekable<Chars>, radix: u32, digits: usize) -> Option<u32> {
    std::iter::from_fn(|| chars.next_if(|c| c.is_digit(radix))?.to_digit(radix))
        .take(digits)
        .reduce(|value, digit| value.wrapping_mul(radix).wrapping_add(digit))
}
