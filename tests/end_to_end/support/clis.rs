//! The real agent CLIs, and how each one's model calls its tools.

use serde_json::{Value, json};

/// The call with which this agent runs a command.
pub fn shell(name: &str, command: &str) -> (&'static str, Value) {
    match name {
        "codex" => ("exec_command", json!({"cmd": command})),
        "claude-code" => ("Bash", json!({"command": command})),
        "pi" => ("bash", json!({"command": command})),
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
