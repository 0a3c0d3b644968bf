//! Which calls a guard reads as shell text, and the code in them that no shell parser can read.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::{Command, Options, Word};

use crate::verdict::unsure;

const INTERPRETERS: &[&str] =
    &["python", "perl", "ruby", "node", "php", "awk", "gawk", "mawk", "make"];

/// Whether a guard with this `shell_tools` parameter reads the call.
pub fn is_read(call: &Call, shell_tools: Option<&[String]>) -> bool {
    match shell_tools {
        Some(names) => names.contains(&call.name()),
        None => call.kind() == ToolKind::Shell,
    }
}

/// The question about what the host could not read, which is all of a tool that it does not take
/// for a shell.
pub fn ask_about_unread(call: &Call) -> Option<Verdict> {
    match call.kind() {
        ToolKind::Shell => call.ask_about_unknowns(),
        _ => Some(unsure(&format!("what {} runs, as no shell text was found in it", call.name()))),
    }
}

/// The text given to an interpreter of another language, if the command is one.
pub fn foreign_code(call: &Call, command: &Command) -> Option<String> {
    let name = command.name();
    let name = name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.');
    if !INTERPRETERS.contains(&name) {
        return None;
    }
    let args = command.args();
    // Code on standard input is somewhere else in the script: a here-document, or a pipe.
    let on_stdin = name != "make"
        && (args.is_empty()
            || Options::leading(&args, &[])
                .operands
                .first()
                .is_some_and(|first| first.text == "-"));
    Some(if on_stdin { call.scripts().join("\n") } else { joined(&args) })
}

/// The words as one text.
pub fn joined(words: &[Word]) -> String {
    words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// Whether one of `words` stands in the text as a whole word.
pub fn mentions(text: &str, words: &[&str]) -> bool {
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .any(|word| words.contains(&word))
}

/// Whether a word begins with an expansion, and so may turn out to be an option.
pub fn may_be_option(word: &Word) -> bool {
    !word.known
        && !word.text.starts_with(|letter: char| letter.is_alphanumeric() || "/.~".contains(letter))
}

/// Writes out each abbreviated long option as the first of `names` that it begins.
pub fn unabbreviated(args: &[Word], names: &[&str]) -> Vec<Word> {
    let expand = |arg: &Word| {
        let (given, value) = arg.text.split_at(arg.text.find('=').unwrap_or(arg.text.len()));
        let name = names.iter().find(|name| given.len() > 2 && name.starts_with(given));
        Word { text: format!("{}{value}", name.unwrap_or(&given)), ..*arg }
    };
    args.iter().map(expand).collect()
}
