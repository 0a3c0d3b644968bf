//! What makes two calls, or two results, the same.

use checkrein_sdk::prelude::*;
use sha2::{Digest, Sha256};

/// Codex and Copilot give each result a line that is new every time.
const SERIAL_LINES: &[&str] = &["Chunk ID:", "<shellId:"];

/// A shell's other arguments are mostly a description, which a model rewords as it repeats.
pub fn of_call(call: &Call) -> u64 {
    let scripts = call.scripts();
    match scripts.iter().all(|script| script.trim().is_empty()) {
        true => of_parts([call.digest().as_str()]),
        false => of_parts(scripts.iter().chain(&call.paths()).map(|text| text.trim())),
    }
}

pub fn of_text(text: &str) -> u64 {
    let is_serial = |line: &&str| SERIAL_LINES.iter().any(|start| line.starts_with(start));
    let lines = text.lines().filter(|line| !is_serial(line));
    let words: Vec<&str> = lines.flat_map(str::split_whitespace).collect();
    let next = |at: usize| words.get(at + 1).copied().unwrap_or_default();
    of_parts((0..words.len()).filter(|at| !is_timing(words[*at], next(*at))).map(|at| words[at]))
}

/// Whole seconds, as in `running for 35s`, are left in: they are how a poll shows progress.
fn is_timing(word: &str, next: &str) -> bool {
    let bare = |word| str::trim_matches(word, |c: char| !c.is_alphanumeric());
    let word = bare(word);
    let unit = word.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &word[..word.len() - unit.len()];
    match if unit.is_empty() { bare(next) } else { unit } {
        "ms" | "µs" | "us" | "ns" => !number.is_empty(),
        "s" | "sec" | "secs" | "seconds" => number.contains('.'),
        _ => false,
    }
}

fn of_parts<'a>(parts: impl IntoIterator<Item = &'a str>) -> u64 {
    let mut digest = Sha256::new();
    parts.into_iter().for_each(|part| [part, "\0"].iter().for_each(|it| digest.update(it)));
    digest.finalize().iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
