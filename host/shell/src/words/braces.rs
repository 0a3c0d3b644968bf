//! Brace expansion: `a{b,c}` and `{1..3}`.

use super::pieces::Piece;
use crate::limits::BRACE_WORDS;

/// The bytes and the opening braces of the largest word that is expanded.
const WORD_BYTES: usize = 4_096;
const BRACES: usize = 32;

/// The words that `pieces` gives, or none if that is past the limits.
pub fn expand(pieces: &[Piece], bytes: usize) -> Option<Vec<Vec<Piece>>> {
    if bytes > WORD_BYTES || openings(pieces).count() > BRACES {
        return None;
    }
    let (mut done, mut pending) = (Vec::new(), vec![pieces.to_vec()]);
    while let Some(word) = pending.pop() {
        let group = openings(&word).find_map(|open| Some((open, group(&word[open..])?)));
        match group {
            Some((open, (length, choices))) => {
                if done.len() + pending.len() + choices.len() > BRACE_WORDS {
                    return None;
                }
                let (before, after) = (&word[..open], &word[open + length..]);
                pending.extend(choices.iter().rev().map(|choice| [before, choice, after].concat()));
            }
            None => done.push(word),
        }
    }
    Some(done)
}

fn openings(pieces: &[Piece]) -> impl Iterator<Item = usize> {
    (0..pieces.len()).filter(|at| matches!(pieces[*at], Piece::Bare('{')))
}

/// The length and the choices of the group that starts `pieces`, if it is one.
fn group(pieces: &[Piece]) -> Option<(usize, Vec<Vec<Piece>>)> {
    let (mut depth, mut start, mut choices) = (0, 1, Vec::new());
    for (at, piece) in pieces.iter().enumerate().skip(1) {
        match piece {
            Piece::Bare('{') => depth += 1,
            Piece::Bare('}') if depth > 0 => depth -= 1,
            Piece::Bare('}') if choices.is_empty() => {
                return Some((at + 1, sequence(&pieces[1..at])?));
            }
            Piece::Bare(c @ (',' | '}')) if depth == 0 => {
                choices.push(pieces[start..at].to_vec());
                start = at + 1;
                if *c == '}' {
                    return Some((start, choices));
                }
            }
            _ => {}
        }
    }
    None
}

/// The members of `1..9..2` or `a..e`, up to one more than the limit.
fn sequence(pieces: &[Piece]) -> Option<Vec<Vec<Piece>>> {
    let bare = |piece: &Piece| if let Piece::Bare(c) = piece { Some(*c) } else { None };
    let text: String = pieces.iter().map(bare).collect::<Option<_>>()?;
    let (from, rest) = text.split_once("..")?;
    let (to, step) = rest.split_once("..").unwrap_or((rest, "1"));
    let step = i128::from(step.parse::<i64>().ok()?).abs().max(1);
    let letter =
        |text: &str| text.parse::<char>().ok().filter(char::is_ascii_alphabetic).map(|c| c as i64);
    let letters = letter(from).zip(letter(to));
    let (first, last) = letters.or_else(|| from.parse().ok().zip(to.parse().ok()))?;
    let (first, distance) = (i128::from(first), i128::from(last) - i128::from(first));
    let padded =
        [from, to].iter().any(|end| end.len() > 1 && end.trim_start_matches('-').starts_with('0'));
    let width = if padded { from.len().max(to.len()) } else { 0 };
    let members = (0..=distance.abs() / step).take(BRACE_WORDS + 1).map(|index| {
        let value = first + index * step * distance.signum();
        let text = match letters {
            Some(_) => char::from(value as u8).to_string(),
            None => format!("{value:0width$}"),
        };
        vec![Piece::Quoted(text)]
    });
    Some(members.collect())
}
