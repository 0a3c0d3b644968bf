//! `/v1/sign-in`: a browser's stand-in for a key.

use std::time::Duration;

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;

use crate::browser_sign_in::Identity;
use crate::rest::{ApiError, App, Reader, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/sign-in",
        post_with(sign_in, |op| {
            op.summary("Trade a key for a browser's cookie").response::<200, Json<Identity>>()
        })
        .get_with(read, |op| op.summary("Read who is calling"))
        .delete_with(sign_out, |op| {
            op.summary("End the browser's sign-in").response::<200, Json<Identity>>()
        }),
    )
}

async fn sign_in(
    State(server): App,
    Reader(caller): Reader,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    // Only the key itself will do, or a sign-in could renew itself for ever.
    let (key, _) = server.bearer(&headers).await?.ok_or_else(ApiError::unauthorized)?;
    server.sign_in_browser(&headers, key, caller).await
}

async fn read(State(server): App, Reader(caller): Reader) -> Reply<Identity> {
    server.catch_up().await?;
    Ok(Json(server.identity(caller)))
}

async fn sign_out(
    State(server): App,
    Reader(caller): Reader,
    headers: HeaderMap,
) -> Result<Response, ApiError> {
    if let Some(digest) = server.browser(&headers) {
        server.store.sign_out(digest).await?;
    }
    Ok(server.with_cookie(&headers, "", Duration::ZERO, server.identity(caller)))
}
