//! Whatever judges a session's traffic with the outside.

use checkrein_gateway::GatewaySession;
use checkrein_model::{Destination, OutgoingRequest};

use super::Judged;

/// Judges what passes the proxy and the MCP servers. Any failure is a denial.
#[async_trait::async_trait]
pub trait OutsideJudge: checkrein_mcp::Judge {
    /// Judges a connection that a sandbox wants to make.
    async fn connect(&self, to: Destination) -> Judged<()>;

    /// Judges a request that the proxy has read.
    async fn http_request(&self, request: OutgoingRequest) -> Judged<()>;
}

#[async_trait::async_trait]
impl OutsideJudge for GatewaySession {
    async fn connect(&self, to: Destination) -> Judged<()> {
        GatewaySession::connect(self, to).await
    }

    async fn http_request(&self, request: OutgoingRequest) -> Judged<()> {
        GatewaySession::http_request(self, request).await
    }
}
