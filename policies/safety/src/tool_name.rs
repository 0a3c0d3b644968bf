//! Tool names, as agents decorate them.

use checkrein_sdk::Call;

/// The tool's own name, without the `mcp__server__` that an agent puts before an MCP tool.
pub fn without_server(call: &Call) -> String {
    let name = call.name();
    match name.strip_prefix("mcp__").and_then(|rest| rest.rsplit_once("__")) {
        Some((_, tool)) => tool.to_owned(),
        None => name,
    }
}
