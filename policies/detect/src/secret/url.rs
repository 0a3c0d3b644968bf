//! Passwords in URLs.

use std::ops::Range;

use super::{is_distinctive, is_identifier, is_stand_in, looks_random};
use crate::Kind;
use crate::scanning::run;

/// The longest login that has a slash in it.
const LONGEST_LOGIN: usize = 160;

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    for start in text.match_indices("://").map(|(at, mark)| at + mark.len()) {
        let length = run(&text.as_bytes()[start..], |b| b != b'/' && is_in_url(b));
        let login = text[start..start + length].rsplit_once('@').map(|(login, _)| login);
        let login = login.or_else(|| login_with_slash(&text[start..]));
        if let Some(span) = login.and_then(|login| password_in(login, start, 1)) {
            found(Kind::Password, span);
        }
    }
}

fn is_in_url(byte: u8) -> bool {
    byte > b' ' && !b"\"'`\\".contains(&byte)
}

/// The login at the start, if its password has a slash that should have been escaped.
pub fn login_with_slash(text: &str) -> Option<&str> {
    let near = &text[..text.floor_char_boundary(LONGEST_LOGIN)];
    let (login, _) = near[..run(near.as_bytes(), is_in_url)].split_once('@')?;
    let (user, password) = login.split_once(':')?;
    let (head, _) = password.split_once('/')?;
    // Otherwise it is a host, a port and a path, or a drive and a path.
    let is_login = match head.bytes().all(|b| b.is_ascii_digit()) {
        true => head.len() < 2 && user.len() > 1 && looks_random(password),
        false => !head.eq_ignore_ascii_case("port") && !head.starts_with(['$', '{', '<', '%', '[']),
    };
    (is_login && !user.contains('/') && is_distinctive(password)).then_some(login)
}

/// What to mask of the `user:password` at `start`, which may take `sign` bytes after it along.
pub fn password_in(login: &str, start: usize, sign: usize) -> Option<Range<usize>> {
    let Some((user, password)) = login.split_once(':') else {
        // A token can be the whole login.
        let is_token = sign > 0
            && login.len() >= 20
            && looks_random(login)
            && !is_identifier(login)
            && login.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-');
        return is_token.then_some(start..start + login.len());
    };
    let is_syntax = ["", "user", "username"].iter().any(|it| it.eq_ignore_ascii_case(user))
        && ["pass", "passwd", "password"].iter().any(|it| it.eq_ignore_ascii_case(password));
    // A port, and an address further on.
    let is_port =
        password.split_once(['?', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
    let end = start + login.len();
    // A key can stand for the user, as in `curl -u KEY:`.
    if password.is_empty() && user.len() >= 20 && looks_random(user) && !is_stand_in(user) {
        return Some(start..end - 1);
    }
    if is_stand_in(password)
        || is_syntax
        || is_port
        || user.starts_with(['[', '(']) && !user.ends_with(']')
    {
        return None;
    }
    // The value is replaced everywhere, so a password that could be a word takes its user along.
    let span = match password {
        _ if is_distinctive(password) => end - password.len()..end,
        _ if user.is_empty() || user.ends_with(']') => end - password.len() - 1..end + sign,
        _ if login.len() < 8 => start..end + sign,
        _ => start..end,
    };
    (sign > 0 || span.len() >= 8).then_some(span)
}
