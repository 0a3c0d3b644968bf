//! The real agent CLIs, and how each one's model calls its tools.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::harness::repository;

/// The call with which this agent runs a command.
pub fn shell(name: &str, command: &str) -> (&'static str, Value) {
    match name {
        "codex" => ("exec_command", json!({"cmd": command})),
        "claude-code" => ("Bash", json!({"command": command})),
        "pi" => ("bash", json!({"command": command})),
        "gemini-cli" => ("run_shell_command", json!({"command": command})),
        _ => ("bash", json!({"command": command, "description": "a step"})),
    }
}

/// The name of this agent's tool for writing a file, and of its argument for the path.
pub fn write_tool(name: &str) -> (&'static str, &'static str) {
    match name {
        "claude-code" => ("Write", "file_path"),
        "pi" => ("write", "path"),
        _ => ("write", "filePath"),
    }
}

/// Checks that an agent's pack describes each of these tools.
pub fn assert_described(agent: &str, tools: BTreeSet<String>) {
    let pack = std::fs::read(repository(&format!("adapters/{agent}/pack.yaml"))).unwrap();
    let pack: Value = serde_yaml::from_slice(&pack).unwrap();
    let is_described = |tool: &&String| {
        let fits = |name: &String| {
            name.strip_suffix('*').map_or(name == *tool, |start| tool.starts_with(start))
        };
        pack["tools"].as_object().unwrap().keys().any(fits)
    };
    let others = Vec::from_iter(tools.iter().filter(|tool| !is_described(tool)));
    assert!(tools.len() > 3 && others.is_empty(), "{agent} offers {others:?} among {tools:?}");
}
