//! Which calls wait for something outside the agent.

use checkrein_sdk::prelude::*;
use checkrein_sdk::shell::Command;

/// The agents' tools that wait, or ask what a job in the background has printed since. Letter case and `_` do not count.
const TOOLS: [&str; 10] = [
    "bashoutput",
    "readbash",
    "readshell",
    "readagent",
    "taskoutput",
    "agentoutput",
    "sleep",
    "wait",
    "waitagent",
    "await",
];

pub fn waits(call: &Call) -> bool {
    let name = call.name().rsplit("__").next().unwrap_or_default().replace('_', "").to_lowercase();
    // Codex writes nothing to a running command, to read what it has printed.
    let sends_nothing =
        call.kind() == ToolKind::Shell && call.scripts().iter().all(|script| script.is_empty());
    sends_nothing || TOOLS.contains(&&*name) || call.commands().iter().any(blocks)
}

fn blocks(command: &Command) -> bool {
    let args = command.args();
    let has = |words: &[&str]| args.iter().any(|arg| words.contains(&&*arg.text));
    match command.name().as_str() {
        "sleep" => args.first().is_some_and(|time| !time.known || !time.text.starts_with('0')),
        "aws" | "docker" | "gh" | "kubectl" => has(&["wait", "watch", "--watch"]),
        name => name == "wait",
    }
}
