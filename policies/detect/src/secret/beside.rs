//! Secrets that follow their name with no sign between: a default in code, an argument, or a setting after a space.

use std::ops::Range;

use super::extent::password_at;
use super::names::kind_named;
use super::placed::secret;
use super::{is_identifier, looks_random};
use crate::Kind;
use crate::scanning::{behind, is_word_byte, run, run_back, starts_line, words};

const LONGEST_GAP: usize = 64;

/// The words that may stand between a name and its quoted value.
const GLUE: &str = "_ N b r byte default defaultValue Field from key new or orElse SecretStr str string String type unwrap_or \
    unwrap_or_else sensitive true";

/// What shows that a quoted name is being looked up or defined, and is not one item of a list.
const LOOKUPS: [&str; 7] = ["env", "get", "fetch", "define", "config", "flag", "default"];

/// The last words of calls that give a quoted name its value.
const SETTERS: [&str; 6] = ["add", "header", "insert", "property", "put", "set"];

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let bytes = text.as_bytes();
    for (at, ending) in bytes.windows(4).enumerate().filter(|(_, it)| !is_word_byte(it[3])) {
        let lower = [ending[0] | 32, ending[1] | 32, ending[2] | 32];
        if matches!(
            &lower,
            b"key"
                | b"ret"
                | b"ken"
                | b"ord"
                | b"swd"
                | b"ass"
                | b"uth"
                | b"alt"
                | b"ase"
                | b"pwd"
                | b"dpw"
                | b"tpw"
        ) && ending[..3].is_ascii()
        {
            let near = behind(text, at + 3, 48);
            let name = &near[near.len()
                - run_back(near.as_bytes(), |b| is_word_byte(b) || b == b'-' || b == b'.')..];
            let value = kind_named(name)
                .and_then(|kind| after_name(text, at + 3 - name.len()..at + 3, kind));
            value.into_iter().for_each(|(kind, span)| found(kind, span));
        }
    }
}

fn after_name(text: &str, name: Range<usize>, kind: Kind) -> Option<(Kind, Range<usize>)> {
    let (before, rest) = (behind(text, name.start, 40), &text[name.end..]);
    if before.ends_with("${") {
        let start =
            name.end + [":-", ":=", ":", "-"].iter().find(|it| rest.starts_with(**it))?.len();
        return secret(kind, start, password_at(text, start, true)?.split('}').next()?);
    }
    if let Some(list) =
        rest.strip_prefix("</key>").and_then(|it| it.trim_start().strip_prefix("<string>"))
    {
        let start = text.len() - list.len();
        return secret(kind, start, password_at(text, start, true)?.split('<').next()?);
    }
    after_space(text, &name, kind).or_else(|| quoted(text, &name, kind))
}

/// `ENV API_TOKEN X`, `requirepass X`. In prose such a word is followed by other words, so the value must end its line.
fn after_space(text: &str, name: &Range<usize>, kind: Kind) -> Option<(Kind, Range<usize>)> {
    let gap = run(&text.as_bytes()[name.end..], |b| b == b' ' || b == b'\t');
    let start = name.end + (gap > 0).then_some(gap)?;
    let value = password_at(text, start, false)?;
    let ends = text[start + value.len()..]
        .trim_start_matches([' ', ';'])
        .bytes()
        .next()
        .is_none_or(|b| b"\r\n\\&#\"".contains(&b));
    let line = behind(text, name.start, 40).rsplit('\n').next().unwrap_or_default().trim();
    let is_first = starts_line(line);
    let is_setting = is_first
        || line.contains(" config")
        || ["ENV", "ARG", "set", "setenv", "SetEnv", "set -x", "set -gx", "setx"]
            .iter()
            .any(|it| line.ends_with(it));
    let is_plain = !value.starts_with(['=', ':'])
        && (value.bytes().all(|b| !b"=({[<.:".contains(&b))
            || looks_random(value) && !value.contains('('));
    secret(kind, start, value).filter(|_| {
        ends && is_setting
            && is_plain
            && (!is_first || !is_identifier(value) || text[name.clone()].ends_with("pass"))
    })
}

/// `getenv("API_KEY", "X")`, `process.env.TOKEN || 'X'`, `setPassword("X")`, `WITH PASSWORD 'X'`
fn quoted(text: &str, name: &Range<usize>, kind: Kind) -> Option<(Kind, Range<usize>)> {
    let before = behind(text, name.start, 40);
    let is_quoted = before.ends_with(['"', '\'']);
    let gap_start = name.end
        + if is_quoted { text[name.end..].find(['"', '\'']).filter(|at| *at <= 1)? + 1 } else { 0 };
    let length = text.as_bytes()[gap_start..]
        .iter()
        .take(LONGEST_GAP)
        .position(|b| matches!(b, b'"' | b'\''))?;
    let (gap, start) = (&text[gap_start..gap_start + length], gap_start + length + 1);
    let mut glue =
        gap.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter(|it| !it.is_empty());
    let is_one_statement = !gap.contains([';', '<', '>', '/', '+'])
        && !gap.contains("==")
        && !gap.contains("!=")
        && (!gap.contains('\n') || gap.contains("default") || gap.trim() == ",");
    let value = password_at(text, start, true).filter(|_| {
        !gap.is_empty() && is_one_statement && glue.all(|word| GLUE.split(' ').any(|it| it == word))
    })?;
    let is_closed =
        text[start + value.len()..].trim_start_matches('\\').starts_with(&text[start - 1..start]);
    let is_looked_up = is_quoted
        && (LOOKUPS.iter().any(|it| before.to_ascii_lowercase().contains(it))
            || words(before)
                .last()
                .is_some_and(|call| SETTERS.iter().any(|it| it.eq_ignore_ascii_case(call))))
        && before.trim_end_matches(['"', '\'', '\\', ' ', '\n']).ends_with('(');
    // After a comma or a bracket, the next text may well be another name.
    let is_sure = match gap.trim_matches([' ', '\\', '\n']) {
        "," => is_looked_up.then_some(true)?,
        "" => !is_quoted,
        "(" => ["set", "with"].iter().any(|it| {
            text[name.clone()].rsplit('.').next().is_some_and(|call| call.starts_with(it))
        }),
        gap if gap.contains(',') && !gap.contains("default") => return None,
        gap => {
            gap.contains("||")
                || gap.contains("??")
                || gap.contains("?:")
                || gap.contains("default")
                || is_looked_up
        }
    };
    let is_made_of_names = value.contains(['.', '/', '_', '-', ':']) && is_identifier(value);
    secret(kind, start, value)
        .filter(|_| is_closed && !is_made_of_names && (is_sure || !is_identifier(value)))
}
