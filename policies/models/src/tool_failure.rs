//! Whether a tool's result reports a failure. Agents mark that only in its wording.

use serde_json::{Map, Value};

/// How much is read at each end of a result that is not JSON.
const EDGE_BYTES: usize = 500;

const OPENINGS: &[&str] = &[
    "error:",
    "error -",
    "failed:",
    "exception:",
    "fatal:",
    "enoent:",
    "eacces:",
    "eperm:",
    "command failed",
    "permission denied",
    "no such file or directory",
    "traceback (most recent call last)",
    "<tool_use_error>",
    "<error>",
    "apply_patch verification failed",
    "command timed out",
    "could not find the exact text",
    "could not find oldstring",
    "error executing tool",
    "file does not exist",
    "file not found:",
    "mcp error",
    "tool execution failed",
    "validation failed for tool",
];

const SHELLS: &[&str] = &["bash", "dash", "sh", "zsh"];
const SHELL_COMPLAINTS: &[&str] =
    &["not found", "no such file or directory", "permission denied", "syntax error"];

/// What stands before the number on a line that gives an exit status.
const STATUS_LABELS: &[&str] =
    &["exit code", "exit status", "command exited with code", "process exited with code"];

const STATUS_KEYS: &[&str] = &["exit_code", "exitCode", "returncode"];

pub fn is_failure(result: &str) -> bool {
    let result = result.trim();
    let head = result[..result.floor_char_boundary(EDGE_BYTES)].to_lowercase();
    let tail = &result[result.floor_char_boundary(result.len().saturating_sub(EDGE_BYTES))..];
    OPENINGS.iter().any(|opening| head.starts_with(opening))
        || is_shell_complaint(&head)
        || exit_status(&head, &tail.to_lowercase()).is_some_and(|status| status != 0)
        || opens_with_error_member(&head)
        || serde_json::from_str(result).is_ok_and(|object| reports_failure(&object))
}

fn is_shell_complaint(head: &str) -> bool {
    let first_line = head.lines().next().unwrap_or_default();
    first_line.split_once(':').is_some_and(|(speaker, words)| {
        speaker.rsplit('/').next().is_some_and(|name| SHELLS.contains(&name))
            && SHELL_COMPLAINTS.iter().any(|complaint| words.contains(complaint))
    })
}

/// The status on the first line, in a header that `Output:` ends, or on the last line. Anywhere
/// else it is only something that the command printed.
fn exit_status(head: &str, tail: &str) -> Option<i64> {
    let header = head.split_once("\noutput:").map_or("", |(header, _)| header);
    let mut lines = head.lines().take(1).chain(header.lines()).chain(tail.lines().next_back());
    lines.find_map(|line| {
        let line = line.trim_matches([' ', '(', ')', '[', ']', '.']);
        let number = STATUS_LABELS.iter().find_map(|label| line.strip_prefix(label))?;
        number.trim_start_matches([':', ' ']).parse().ok()
    })
}

/// Read as text, since the agent may have cut the JSON short.
fn opens_with_error_member(head: &str) -> bool {
    let Some(members) = head.strip_prefix('{').and_then(|rest| rest.split('}').next()) else {
        return false;
    };
    members.split("\"error\"").skip(1).filter_map(|rest| rest.trim_start().strip_prefix(':')).any(
        |value| match serde_json::Deserializer::from_str(value).into_iter().next() {
            Some(Ok(value)) => is_set(&value),
            _ => value.trim() != "{",
        },
    )
}

fn reports_failure(object: &Map<String, Value>) -> bool {
    object.iter().any(|(key, value)| match key.as_str() {
        "error" | "is_error" | "isError" => is_set(value),
        "success" => value == false,
        "metadata" => value.as_object().is_some_and(reports_failure),
        key => STATUS_KEYS.contains(&key) && value.as_i64().is_some_and(|status| status != 0),
    })
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(truth) => *truth,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        Value::Object(members) => !members.is_empty(),
    }
}
