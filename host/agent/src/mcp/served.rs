//! The servers of one run, at `/mcp/NAME` on the gateway's address.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, Request};
use axum::http::StatusCode;
use axum::routing::any;
use checkrein_mcp::{Endpoint, Relay};
use checkrein_model::{Digest, Secret, escape_line};

use crate::run_token::offers;

#[derive(Clone)]
pub struct RunMcpServers {
    endpoints: Arc<[Endpoint]>,
    /// It is written into the agent's settings, so it is good for nothing else.
    pub token: Secret,
}

impl RunMcpServers {
    pub fn new(endpoints: Vec<Endpoint>) -> Self {
        Self { endpoints: endpoints.into(), token: Secret::token() }
    }

    pub fn relays(&self) -> impl Iterator<Item = &Arc<Relay>> {
        self.endpoints.iter().map(Endpoint::relay)
    }

    /// Starts every server, and waits until each has listed its tools or failed.
    pub async fn start(&self) {
        futures_util::future::join_all(self.relays().map(|relay| relay.tools())).await;
    }

    /// The gateway with these beside it.
    pub fn add_to(&self, gateway: Router) -> Router {
        let served = self.clone();
        let answer = any(async move |Path(name): Path<String>, request: Request| {
            if !offers(request.headers(), Digest::of(served.token.expose())) {
                return Endpoint::refusal(
                    StatusCode::FORBIDDEN,
                    "the request does not have this run's token for MCP servers.",
                );
            }
            match served.endpoints.iter().find(|it| it.relay().name() == name) {
                Some(endpoint) => endpoint.serve(request).await,
                None => Endpoint::refusal(
                    StatusCode::NOT_FOUND,
                    &format!("this run has no MCP server `{}`.", escape_line(&name)),
                ),
            }
        });
        Router::new().route("/mcp/{name}", answer).fallback_service(gateway)
    }
}
