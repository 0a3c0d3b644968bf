//! Keeps search credentials out of what an agent sends to the gateway.
//!
//! An agent's shell can print its own environment, and a tool's result goes on to the policies, the
//! audit trail and the model's provider.

use std::sync::Arc;

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::middleware::map_request;
use checkrein_gateway::BODY_LIMIT;
use checkrein_model::Secret;
use serde_json::Value;

/// Shorter secrets, such as a user name, are not scrubbed, since they could also be ordinary words of
/// the request.
const MIN_SECRET_BYTES: usize = 12;

pub fn with_scrubbing<'a>(gateway: Router, secrets: impl Iterator<Item = &'a Secret>) -> Router {
    let in_json = |secret: &Secret| {
        let quoted = Value::from(secret.expose()).to_string();
        Secret::new(&quoted[1..quoted.len() - 1])
    };
    let secrets: Arc<[Secret]> =
        secrets.filter(|secret| secret.expose().len() >= MIN_SECRET_BYTES).map(in_json).collect();
    if secrets.is_empty() {
        return gateway;
    }
    gateway.layer(map_request(move |request| scrub(request, Arc::clone(&secrets))))
}

async fn scrub(request: Request, secrets: Arc<[Secret]>) -> Result<Request, StatusCode> {
    let (mut head, body) = request.into_parts();
    let body = to_bytes(body, BODY_LIMIT).await.map_err(|_| StatusCode::PAYLOAD_TOO_LARGE)?;
    let text = String::from_utf8(body.into()).map_err(|_| StatusCode::BAD_REQUEST)?;
    let text = secrets.iter().fold(text, |text, secret| secret.scrub(&text));
    head.headers.insert(CONTENT_LENGTH, text.len().into());
    Ok(Request::from_parts(head, text.into()))
}
