//! Measures the detectors behind `pii.mask`. `docs/reference/masking.md` has the commands and the results.

mod code;
mod prose;

use std::env;

use anyhow::{Result, bail};

const USAGE: &str = "usage: measure-masking [--list] prose FILE [even|odd]
       measure-masking [--list] code FOLDER...";

fn main() -> Result<()> {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let mut arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
    let list = arguments.extract_if(.., |argument| *argument == "--list").count() > 0;
    match arguments[..] {
        ["prose", file] => prose::measure(file, &[0, 1], list),
        ["prose", file, "even"] => prose::measure(file, &[0], list),
        ["prose", file, "odd"] => prose::measure(file, &[1], list),
        ["code", ref folders @ ..] if !folders.is_empty() => code::measure(folders, list),
        _ => bail!(USAGE),
    }
}

fn share(part: usize, whole: usize) -> String {
    format!("{part} of {whole} ({:.2}%)", 100.0 * part as f64 / whole.max(1) as f64)
}
