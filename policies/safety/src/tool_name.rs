//! Tool names, as agents decorate them.

use checkrein_sdk::Call;
use sha2::{Digest, Sha256};

/// The tool's own name, without the `mcp__server__` that an agent puts before an MCP tool.
pub fn without_server(call: &Call) -> String {
    let name = call.name();
    match name.strip_prefix("mcp__").and_then(|rest| rest.rsplit_once("__")) {
        Some((_, tool)) => tool.to_owned(),
        None => name,
    }
}

/// A text's SHA-256, since a name may be longer than a key of the state.
pub fn key_of(text: &str) -> String {
    Sha256::digest(text).iter().map(|byte| format!("{byte:02x}")).collect()
}
