//! The data of the events about what lies outside the sandbox, for [`Event::data`](crate::Event::data).

use serde::Deserialize;
use serde_json::{Map, Value};

/// The data of an `http_request`.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct OutgoingRequest {
    /// A name or an address.
    pub host: String,
    /// The port.
    pub port: u16,
    /// Such as `GET`.
    pub method: String,
    /// With its escapes decoded, and without the query.
    pub path: String,
    /// Whether it has a query.
    pub has_query: bool,
    /// Whether it can change something or upload: it is neither a `GET` or `HEAD` with no body, nor git's fetch.
    pub sends: bool,
    /// The name of the credential that the proxy will put in.
    pub credential: Option<String>,
    /// What it does to each ref, if it is a git push.
    pub refs: Vec<RefUpdate>,
}

/// One ref of a push.
#[derive(Debug, Deserialize)]
#[non_exhaustive]
pub struct RefUpdate {
    /// Such as `refs/heads/main`.
    pub name: String,
    /// The object that it names now.
    pub old: String,
    /// The object that it is to name.
    pub new: String,
    /// What that does.
    pub change: RefChange,
}

/// What a push does to a ref.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RefChange {
    /// It is new.
    Create,
    /// It keeps all its commits.
    FastForward,
    /// It could not be shown to keep them.
    Force,
    /// It is removed.
    Delete,
}

/// The data of a `tool_definitions`: the tools of one MCP server, or the agent's own.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolDefinitions {
    /// The server's name, unless they are the agent's own.
    pub server: Option<String>,
    /// Whether the host has them from that server itself, and not from a model request.
    pub served: bool,
    /// The tools.
    pub tools: Vec<ToolDefinition>,
}

/// One tool.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct ToolDefinition {
    /// The name that its calls have.
    pub name: String,
    /// What the model is told that it does.
    pub description: String,
    /// The JSON Schema of its arguments.
    pub input_schema: Value,
    /// Whether a server that the user trusts says that it changes nothing.
    pub read_only: bool,
    /// The rest of its definition, as it was given.
    pub details: Map<String, Value>,
}
