//! What passes between an MCP client and a server that the host serves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The server that holds the host's own tools. No configuration can use its name.
pub const OWN_SERVER: &str = "checkrein";
/// The call as which a request for a resource is judged. Its arguments are `server` and `uri`.
pub const READ_RESOURCE: &str = "read_mcp_resource";

/// The name by which policies know a server's tool, whatever an agent calls it.
pub fn tool_name(server: &str, tool: &str) -> String {
    format!("mcp__{server}__{tool}")
}

/// The server in such a name.
pub fn server_of(name: &str) -> Option<&str> {
    Some(name.strip_prefix("mcp__")?.split_once("__")?.0)
}

/// Something to judge. If it is allowed, it comes back as the policies left it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
pub enum McpMessage {
    /// A server's tools. Their list comes back.
    Tools {
        /// The server.
        server: String,
        /// Whether the user trusts it.
        trusted: bool,
        /// The definitions, as it gave them.
        tools: Vec<Value>,
    },
    /// A client's call. Its arguments come back.
    Call {
        /// The call.
        call: McpCall,
    },
    /// A server's answer, or its own request. Its body comes back.
    Result {
        /// The call that it answers, if there was one.
        call: Option<McpCall>,
        /// All of it.
        body: Value,
    },
    /// A server's notification, which is masked and raises no event. Its body comes back.
    Notice {
        /// All of it.
        body: Value,
    },
}

/// A request in the form of a tool call.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpCall {
    /// The name that policies see.
    pub name: String,
    /// An object.
    pub arguments: Value,
}
