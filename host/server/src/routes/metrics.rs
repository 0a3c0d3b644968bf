//! `/metrics`.

use aide::axum::routing::get_with;
use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};

use super::openapi::text_reply;
use crate::rest::{ApiError, App, Monitor, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/metrics",
        get_with(scrape, |op| text_reply(op.summary("Read the Prometheus metrics"), "text/plain")),
    )
}

async fn scrape(State(server): App, _: Monitor) -> Result<Response, ApiError> {
    let pending = server.store.approval_backlog(None).await?.count;
    let text =
        server.metrics.render(pending, server.session_cache.count()).map_err(ApiError::internal)?;
    Ok(([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response())
}
