//! Secrets that have no name before them, in the formats of particular programs.

use std::ops::Range;

use super::extent::{SHORTEST_KEY, key_at, password_at, token_at};
use super::placed::{secret, word_at};
use super::{is_identifier, is_stand_in, looks_random};
use crate::Kind;
use crate::scanning::{behind, run, run_back};

type Found = Option<(Kind, Range<usize>)>;

/// How far from its mark a value may be, in bytes.
const REACH: usize = 200;

/// The password that ends at `end`, and starts after the last `separator`.
fn password_before(text: &str, end: usize, separator: char) -> Found {
    let near = behind(text, end, REACH);
    let (_, value) = near
        [near.len() - run_back(near.as_bytes(), |b| b > b' ' && !b"\"'`".contains(&b))..]
        .split_once(separator)?;
    secret(Kind::Password, end - value.len(), value)
}

/// `user:X@tcp(host)`
pub fn go_address(text: &str, mark: Range<usize>) -> Found {
    password_before(text, mark.start, ':')
}

/// `jdbc:oracle:thin:user/X@host`
pub fn oracle_address(text: &str, mark: Range<usize>) -> Found {
    password_before(text, mark.end + password_at(text, mark.end, false)?.find('@')?, '/')
}

/// `echo 'user:X' | chpasswd`
pub fn piped_login(text: &str, mark: Range<usize>) -> Found {
    let near = behind(text, mark.start, REACH);
    let login = near.trim_end().strip_suffix('|')?.trim_end_matches([' ', '"', '\'']);
    password_before(text, mark.start - (near.len() - login.len()), ':')
}

/// `echo X | docker login --password-stdin`
pub fn piped_password(text: &str, mark: Range<usize>) -> Found {
    let (feeder, _) = behind(text, mark.start, REACH).rsplit_once('|')?;
    let (_, echoed) = feeder.rsplit_once("echo ").filter(|(_, it)| !it.contains('\n'))?;
    let start = mark.start - behind(text, mark.start, REACH).len() + feeder.len() - echoed.len();
    next_word(text, 0..start + if echoed.starts_with("-n ") { 3 } else { 0 })
}

/// `https://api.telegram.org/botX/sendMessage`
pub fn bot_address(text: &str, mark: Range<usize>) -> Found {
    let token = token_at(&text[..text.floor_char_boundary(mark.end + REACH)], mark.end)
        .split('/')
        .next()?;
    token.contains(':').then(|| (Kind::Token, mark.end..mark.end + token.len()))
}

/// `new PDO(dsn, "user", "X")`
pub fn login_arguments(text: &str, mark: Range<usize>) -> Found {
    let line = text[mark.end..text.floor_char_boundary(mark.end + REACH)].lines().next()?;
    line.match_indices(['"', '\'']).find_map(|(at, _)| {
        let after = line[at + 1..].strip_prefix(',')?.trim_start_matches(' ');
        let found = after
            .starts_with(['"', '\''])
            .then(|| next_word(text, 0..mark.end + line.len() - after.len()))?;
        found.filter(|(_, span)| !text[span.clone()].contains(['/', '=', ':']))
    })
}

/// `IDENTIFIED BY 'X'`, and in Oracle's SQL `IDENTIFIED BY X`
pub fn identified(text: &str, mark: Range<usize>) -> Found {
    let near = &text[mark.end..text.floor_char_boundary(mark.end + 60)];
    let start = mark.end + near.to_ascii_lowercase().find("by ")? + 3;
    next_word(text, 0..start).filter(|(_, span)| span.start > start || text[mark].starts_with('I'))
}

/// `ConvertTo-SecureString "X"`
pub fn next_word(text: &str, mark: Range<usize>) -> Found {
    let (start, value) = word_at(text, mark.end)?;
    secret(Kind::Password, start, value).filter(|_| !value.starts_with('-'))
}

/// `auth=("user", "X")`, `HTTPBasicAuth("user", "X")`
pub fn second_argument(text: &str, mark: Range<usize>) -> Found {
    let (start, user) = word_at(text, mark.end).filter(|(start, _)| *start > mark.end)?;
    let end = start + user.len();
    let gap = run(&text.as_bytes()[end..], |b| b"\\\"', ".contains(&b));
    let value = password_at(text, end + gap, true).filter(|_| {
        text[end..end + gap].contains(',') && text[..end + gap].ends_with(['"', '\''])
    })?;
    secret(Kind::Password, end + gap, value)
}

/// A line of `.pgpass`: `host:5432:database:user:X`
pub fn pgpass(text: &str, mark: Range<usize>) -> Found {
    let fields = password_at(text, mark.end, true)?;
    let value = fields.splitn(3, ':').nth(2).filter(|it| !it.contains(':'))?;
    secret(Kind::Password, mark.end + fields.len() - value.len(), value)
        .filter(|_| !value.contains(['/', '(']))
}

/// `Authorization: SCHEME X`, with any scheme.
pub fn authorization(text: &str, mark: Range<usize>) -> Found {
    let bytes = text.as_bytes();
    let scheme = mark.end + run(&bytes[mark.end..], |b| b"\\\"':= ,]".contains(&b));
    // This comes first, or each mark inside a long word would have the rest of that word read.
    text[mark.end..scheme].contains([':', '=', ',', '"']).then_some(())?;
    let end = scheme + run(&bytes[scheme..], |b| b.is_ascii_alphabetic() || b == b'-');
    let start = if bytes.get(end) == Some(&b' ') { end + 1 } else { scheme };
    opaque(text, start)
}

/// The first cookie of a header that holds a session.
pub fn cookie(text: &str, mark: Range<usize>) -> Found {
    const NAMES: [&str; 6] = ["sess", "sid", "auth", "remember", "jwt", "login"];
    let line = text[mark.end..text.floor_char_boundary(mark.end + 2000)].lines().next()?;
    line.match_indices('=').find_map(|(at, _)| {
        let name = &line[at
            - run_back(&line.as_bytes()[..at], |b| b.is_ascii_alphanumeric() || b"_-.".contains(&b))
            ..at];
        let (name, start) = (name.to_ascii_lowercase(), mark.end + at + 1);
        let value =
            password_at(text, start, false).filter(|_| NAMES.iter().any(|it| name.contains(it)))?;
        let is_opaque = value.len() >= SHORTEST_KEY
            && (!is_identifier(value) || looks_random(value) && !value.contains('_'))
            && !is_stand_in(value)
            && !value.contains(['(', '$', '{']);
        is_opaque.then_some((Kind::Token, start..start + value.len()))
    })
}

fn opaque(text: &str, start: usize) -> Found {
    secret(Kind::Token, start, key_at(text, start))
        .filter(|(_, span)| !is_identifier(&text[span.clone()]))
}
