//! Events as `eval` and the API take them, and the decisions on them.

use serde_json::{Value, json};

pub fn call(name: &str, arguments: Value) -> Value {
    event("tool_call", json!({"name": name, "arguments": arguments}))
}

pub fn decisions(answers: &[Value]) -> String {
    answers.iter().map(|answer| answer["decision"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

pub fn event(phase: &str, data: Value) -> Value {
    json!({"event": {"type": phase, "data": data}})
}
