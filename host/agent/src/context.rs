//! What all the agents of a run share.

use crate::Governor;
use crate::cancellation::Cancellation;
use crate::files::FileGuard;
use crate::mcp::RunMcpServers;
use crate::permit_server::PermitServer;
use crate::sandbox::SandboxFactory;

#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub sandboxes: &'a SandboxFactory,
    pub governor: &'a dyn Governor,
    pub cancellation: &'a Cancellation,
    pub files: &'a FileGuard,
    /// The MCP servers, which only the worker gets.
    pub servers: &'a RunMcpServers,
    /// The one of them that takes permits, if the agent is a program that may have some.
    pub permit_server: Option<&'a PermitServer>,
}
