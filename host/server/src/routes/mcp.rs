//! `/mcp/{name}`: one of the admin's MCP servers, for any client.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::response::Response;
use axum::routing::any;
use axum::{Extension, Router};
use checkrein_gateway::CallerSession;
use checkrein_mcp::Endpoint;

use crate::Server;
use crate::rest::App;

pub fn routes(server: &Arc<Server>) -> Router {
    Router::new().route("/mcp/{name}", any(serve)).with_state(Arc::clone(server))
}

async fn serve(
    State(server): App,
    Path(name): Path<String>,
    Extension(caller): Extension<CallerSession>,
    request: Request,
) -> Response {
    match server.mcp.endpoint(&name, caller.gateway_session) {
        Ok(endpoint) => endpoint.serve(request).await,
        Err((status, message)) => Endpoint::refusal(status, &message),
    }
}
