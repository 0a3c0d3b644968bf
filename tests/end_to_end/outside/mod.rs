//! What an agent reaches outside its sandbox: MCP servers, hosts and credentials.

mod credentials;
mod definitions;
mod mcp_agents;
mod mcp_faults;
mod mcp_found;
mod mcp_remote;
mod mcp_serve;
mod new_hosts;
