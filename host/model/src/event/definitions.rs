//! Tools, as a model is told of them.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The tools of one MCP server, or the agent's own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinitions {
    /// The server's name, unless they are the agent's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    /// Whether the host has them from that server itself, and not from a model request.
    #[serde(default)]
    pub served: bool,
    /// The tools.
    pub tools: Vec<ToolDefinition>,
}

/// One tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolDefinition {
    /// The name that its calls have.
    pub name: String,
    /// What the model is told that it does.
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of its arguments.
    #[serde(default)]
    pub input_schema: Value,
    /// Whether a server that the user trusts says that it changes nothing.
    #[serde(default)]
    pub read_only: bool,
    /// The rest of its definition, as it was given.
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    pub details: Map<String, Value>,
}

impl ToolDefinition {
    /// Reads a definition whose schema is under one of `schema_keys`.
    pub fn read(name: String, mut details: Map<String, Value>, schema_keys: &[&str]) -> Self {
        details.remove("name");
        let description = details.get("description").and_then(Value::as_str).map(String::from);
        description.iter().for_each(|_| _ = details.remove("description"));
        let input_schema = schema_keys.iter().find_map(|key| details.remove(*key));
        Self {
            name,
            description: description.unwrap_or_default(),
            input_schema: input_schema.unwrap_or_default(),
            read_only: false,
            details,
        }
    }
}
