//! The MCP servers that the host serves: which there are, and how a local one is sandboxed.

mod answers;
mod definition;
mod endpoint;
mod foreign;
mod found;
mod sandboxed;
mod served;

pub use definition::ServerDefinition;
pub use found::{FoundServer, FoundServers, ServerStatus};
pub use sandboxed::ServerSandboxes;
pub(crate) use served::RunMcpServers;
