//! Words that are shaped like a host, given to a program that may or may not connect to it.

use checkrein_command_line::usage::{Role, Usage};
use checkrein_sdk::shell::Command;

use super::Host;
use crate::command::prints_its_arguments;

/// More programs whose words are not hosts. Git's remotes are read exactly, as contacts.
const LOCAL: &[&str] = &["chmod", "git", "mkdir", "rm", "rmdir", "tar", "tee", "touch"];

/// The hosts that a command's arguments and variables may name.
pub fn mentioned_by(command: &Command) -> Vec<Host> {
    let name = command.name();
    let is_local = LOCAL.contains(&&*name)
        || matches!(Usage::of(&name, &command.args()).operand_role(), Role::File | Role::Name);
    if is_local || prints_its_arguments(command) {
        return Vec::new();
    }
    let values = command.assignments().into_iter().map(|(_, value)| value);
    let words: Vec<String> =
        command.args().into_iter().chain(values).map(|word| word.text).collect();
    // A word with spaces is prose, unless it holds settings, as in `host=a.example port=1`.
    let words = words.iter().filter(|word| word.contains('=') || !word.contains(' '));
    words.flat_map(|word| word.split(['=', ',', ';', ' '])).filter_map(host).collect()
}

fn host(text: &str) -> Option<Host> {
    // As in `-hdb.example`.
    let text = if text.starts_with('-') { text.get(2..)? } else { text };
    if !text.contains(['.', ':']) && text != "localhost" || text.starts_with(['/', '.']) {
        return None;
    }
    let readings = [Host::of_url(text), Host::of_remote(text)];
    readings.into_iter().flatten().find(|host| *host != Host::Unknown)
}
