//! Sites for the built-in agent, and what its model replies.

use serde_json::{Value, json};

use super::harness::{Site, probe};
use super::provider::Provider;

pub fn shell(command: &str) -> (&'static str, Value) {
    ("shell", json!({"command": command}))
}

pub fn builtin(calls: Vec<(&'static str, Value)>, more: &str) -> (Provider, Site) {
    let provider = Provider::start(calls);
    let site = Site::new(&format!(
        "{}{}agent:\n  default: builtin\n{more}",
        provider.config("openai_compatible"),
        probe()
    ));
    (provider, site)
}

pub fn says(text: &str) -> Value {
    json!({"text": text, "usage": {"input_tokens": 1000, "output_tokens": 100}})
}

pub fn calls(tool: &str, arguments: Value) -> Value {
    json!({"tool_calls": [{"name": tool, "arguments": arguments}]})
}

pub fn runs(command: &str) -> Value {
    calls("shell", json!({"command": command}))
}

/// The built-in agent with a model that gives these replies in turn. `more` goes on in `agent`.
pub fn scripted(replies: &[Value], more: &str) -> Site {
    let llm = "llm: {providers: [{id: s, kind: script, script: replies.yaml}], default_model: s/m}";
    let site = Site::new(&format!("{llm}\nagent:\n  default: builtin\n{more}"));
    site.write("replies.yaml", json!({"replies": replies}).to_string());
    site
}
