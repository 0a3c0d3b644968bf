//! Private keys in PEM or PGP armour.
//!
//! A key with nothing but line breaks in it is one value. One with line numbers, quotes or headers
//! is a value for each line, so that putting the values back yields the key without them.

use std::ops::Range;

use super::looks_random;
use crate::Kind;
use crate::scanning::{is_escape, run};

/// The most that may stand between two lines of a key, such as a path and a line number.
const MAX_GAP: usize = 160;
const FULL_LINE: usize = 40;
/// A shorter last line would match other text.
const SHORT_LINE: usize = 8;

struct Marker {
    begins: bool,
    span: Range<usize>,
}

pub fn scan(text: &str, found: &mut dyn FnMut(Kind, Range<usize>)) {
    let (bytes, markers) = (text.as_bytes(), markers(text));
    for (index, marker) in markers.iter().enumerate() {
        let spans = if marker.begins {
            let next = markers.get(index + 1);
            let body = marker.span.end..next.map_or(text.len(), |next| next.span.start);
            if let Some(end) = next.filter(|next| !next.begins && is_bare(&text[body.clone()])) {
                found(Kind::PrivateKey, marker.span.start..end.span.end);
                continue;
            }
            // Headers come first.
            let lines = lines(bytes, body).into_iter().skip_while(|line| !is_telling(text, line));
            chain(marker.span.end, lines)
        } else {
            // The start or the middle may have been cut out.
            let start = index.checked_sub(1).map_or(0, |previous| markers[previous].span.end);
            let mut spans =
                chain(marker.span.start, lines(bytes, start..marker.span.start).into_iter().rev());
            while spans.pop_if(|line| !is_telling(text, line)).is_some() {}
            spans
        };
        spans.into_iter().for_each(|span| found(Kind::PrivateKey, span));
    }
}

/// Each `-----BEGIN RSA PRIVATE KEY-----` and the like, in order.
fn markers(text: &str) -> Vec<Marker> {
    let mut markers: Vec<Marker> = Vec::new();
    for (at, words) in text.match_indices("PRIVATE KEY") {
        let floor = markers.last().map_or(0, |last| last.span.end).max(at.saturating_sub(24));
        let rest = &text[at + words.len()..];
        if let Some(tail) = ["-----", " BLOCK-----"].into_iter().find(|tail| rest.starts_with(tail))
            && let Some(before) = text.get(text.ceil_char_boundary(floor)..at)
            && let Some(dashes) = before.rfind("-----")
        {
            let span = at - before.len() + dashes..at + words.len() + tail.len();
            markers.push(Marker { begins: before[dashes..].starts_with("-----BEGIN"), span });
        }
    }
    markers
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// Whether this is base64 with nothing but line breaks, which may be escaped or turned to spaces.
fn is_bare(body: &str) -> bool {
    let is_numbered = |line: &str| {
        line.trim_start()
            .split_once([' ', '\t'])
            .is_some_and(|(first, _)| first.parse::<u32>().is_ok())
    };
    body.bytes().all(|b| is_base64(b) || b" \r\n\\".contains(&b))
        && body.split([' ', '\n', '\\']).any(|part| part.len() >= 16)
        && !body.lines().skip(1).any(|line| is_numbered(line) || line.starts_with(' '))
        // The marker on an added line of a diff.
        && !body.ends_with("\n+")
}

/// The runs of base64 that are long, or that end a line.
fn lines(bytes: &[u8], within: Range<usize>) -> Vec<Range<usize>> {
    let (bytes, mut at, mut lines) = (&bytes[..within.end], within.start, Vec::new());
    while at < bytes.len() {
        at += run(&bytes[at..], |b| !is_base64(b));
        at += usize::from(is_escape(bytes, at));
        let line = at..at + run(&bytes[at..], is_base64);
        at = line.end;
        let ends_line = bytes.get(at).is_none_or(|b| b"\r\n\\\"'".contains(b) || !b.is_ascii());
        let is_cut = bytes[at..].starts_with(b"...");
        let is_mixed = bytes[line.clone()].iter().skip(1).any(u8::is_ascii_uppercase);
        if is_mixed
            && (line.len() >= FULL_LINE || line.len() >= SHORT_LINE && (ends_line || is_cut))
        {
            lines.push(line);
        }
    }
    lines
}

/// The lines that follow one another from a marker. A short line counts only next to a full one.
fn chain(marker: usize, lines: impl Iterator<Item = Range<usize>>) -> Vec<Range<usize>> {
    let mut chain: Vec<Range<usize>> = Vec::new();
    for line in lines {
        let last = chain.last().cloned().unwrap_or(marker..marker);
        let gap = line.start.abs_diff(last.end).min(last.start.abs_diff(line.end));
        if gap > MAX_GAP || !last.is_empty() && last.len().max(line.len()) < FULL_LINE {
            break;
        }
        chain.push(line);
    }
    chain
}

/// Whether a line could not be a word or a name.
fn is_telling(text: &str, line: &Range<usize>) -> bool {
    line.len() >= FULL_LINE || line.len() >= FULL_LINE / 2 && looks_random(&text[line.clone()])
}
