//! The rights beyond the sandbox that a call can ask for.

use serde::Deserialize;
use serde_json::{Value, json};

pub const MAX_OF_EACH: usize = 8;

/// The parameter by which a file tool asks for its own path.
pub const BEYOND_SANDBOX: &str = "beyond_sandbox";

/// What a shell call asks for.
#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Rights {
    pub read_roots: Vec<String>,
    pub writable_roots: Vec<String>,
    pub network_hosts: Vec<String>,
}

impl Rights {
    /// The parameters by which a model asks.
    pub fn parameters() -> [(&'static str, Value); 4] {
        let list = |what: &str| {
            let description = format!(
                "Only if the sandbox lacks them: {what} for this one call. It is reviewed first."
            );
            json!({"type": "array", "items": {"type": "string"}, "maxItems": MAX_OF_EACH, "description": description})
        };
        [
            ("read_roots", list("absolute paths to read")),
            ("writable_roots", list("absolute paths, which exist, to change")),
            ("network_hosts", list("hosts, as NAME or NAME:PORT, to reach")),
            (
                "justification",
                json!({"type": "string", "description": "Why the task needs those rights."}),
            ),
        ]
    }
}
