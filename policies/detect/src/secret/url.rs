//! Passwords in URLs.

use std::ops::Range;

use super::{is_distinctive, is_stand_in};
use crate::Kind;
use crate::context::run;

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    for start in text.match_indices("://").map(|(at, mark)| at + mark.len()) {
        let length = run(&text.as_bytes()[start..], |b| b > b' ' && !b"/\"'`\\".contains(&b));
        let Some((login, _)) = text[start..start + length].rsplit_once('@') else {
            continue;
        };
        let Some((user, password)) = login.split_once(':') else {
            continue;
        };
        let is_syntax = matches!(user, "user" | "username")
            && password.starts_with("pass")
            && !password.bytes().any(|b| b.is_ascii_digit());
        // A port, and an address further on.
        let is_port =
            password.split_once(['?', ',']).is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        if is_stand_in(password)
            || is_syntax
            || is_port
            || user.starts_with(['[', '(']) && !user.ends_with(']')
        {
            continue;
        }
        // The value is replaced everywhere, so a password that could be a word takes its user along.
        let end = start + login.len();
        let span = match password {
            _ if is_distinctive(password) => end - password.len()..end,
            _ if user.is_empty() || user.ends_with(']') => end - password.len() - 1..end + 1,
            _ if login.len() < 8 => start..end + 1,
            _ => start..end,
        };
        found(Kind::Password, span);
    }
}
