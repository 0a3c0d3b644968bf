//! The MCP servers' tools, as the built-in agent offers and calls them.

use std::sync::Arc;

use checkrein_mcp::Relay;
use checkrein_model::ToolCall;
use checkrein_model::mcp::tool_name;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::tools::ToolResult;
use crate::mcp::RunMcpServers;

/// Providers refuse a longer name.
const MAX_NAME_BYTES: usize = 64;
const SHOWN_CHARS: usize = 64 << 10;

pub struct McpTool {
    /// As the model knows it.
    pub name: String,
    pub description: String,
    pub schema: Value,
    own_name: String,
    relay: Arc<Relay>,
}

/// A server that cannot start has none, and the user has been told why.
pub async fn list(served: &RunMcpServers) -> Vec<McpTool> {
    let lists = join_all(
        served.relays().map(async |relay| (relay, relay.tools().await.unwrap_or_default())),
    )
    .await;
    let mut all: Vec<McpTool> = Vec::new();
    for (relay, tools) in lists {
        for mut tool in tools {
            let own_name = tool["name"].as_str().unwrap_or_default().to_owned();
            let name = tool_name(relay.name(), &own_name)
                .replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            if name.len() > MAX_NAME_BYTES || all.iter().any(|known| known.name == name) {
                tracing::warn!(
                    "the tool {name} is left out: its name is taken, or has more than {MAX_NAME_BYTES} characters."
                );
                continue;
            }
            let description = tool["description"].as_str().unwrap_or_default().into();
            all.push(McpTool {
                name,
                description,
                schema: tool["inputSchema"].take(),
                own_name,
                relay: Arc::clone(relay),
            });
        }
    }
    all
}

impl McpTool {
    pub async fn call(&self, call: &ToolCall) -> ToolResult {
        let result = self.relay.call_tool(&self.own_name, json!(call.arguments), None).await;
        let text = |block: &Value| match [&block["text"], &block["resource"]["text"], &block["uri"]]
            .into_iter()
            .find_map(Value::as_str)
        {
            Some(text) => text.to_owned(),
            None => format!(
                "({} content, which this agent cannot show)",
                block["type"].as_str().unwrap_or("other")
            ),
        };
        let mut texts =
            Vec::from_iter(result["content"].as_array().into_iter().flatten().map(text));
        if texts.is_empty() {
            texts.push(
                result.get("structuredContent").map_or("(no output)".into(), Value::to_string),
            );
        }
        let text = texts.join("\n");
        let shown = checkrein_model::prefix(&text, SHOWN_CHARS);
        let text =
            if shown.len() < text.len() { format!("{shown}\n(the rest was cut)") } else { text };
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}
