//! Calls that ask for more than their sandbox gives.

use serde_json::Value;

use crate::Call;

/// The arguments by which the built-in agent, and others, ask.
const ASKING: [&str; 6] = [
    "read_roots",
    "writable_roots",
    "network_hosts",
    "beyond_sandbox",
    "network_access",
    "dangerouslyDisableSandbox",
];

impl Call {
    /// Whether its arguments ask for paths or hosts beyond the sandbox, or to leave it.
    pub fn asks_for_rights(&self) -> bool {
        let arguments: Value = self.arguments_as().unwrap_or_default();
        let is_given = |key: &&str| match &arguments[*key] {
            Value::Null | Value::Bool(false) => false,
            Value::Array(items) => !items.is_empty(),
            _ => true,
        };
        ASKING.iter().any(is_given) || arguments["sandbox_permissions"] == "require_escalated"
    }

    /// The files and folders that it asks for in `read_roots` and `writable_roots`, as written.
    pub fn roots(&self) -> Vec<String> {
        let arguments: Value = self.arguments_as().unwrap_or_default();
        let lists = ASKING[..2].iter().filter_map(|key| arguments[*key].as_array());
        lists.flatten().filter_map(Value::as_str).map(String::from).collect()
    }
}
