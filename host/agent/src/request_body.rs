//! Reading an agent's request whole, on its way to the gateway.

use axum::body::{Body, Bytes, to_bytes};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use checkrein_gateway::{BODY_LIMIT, Gateway};

/// The error is the gateway's own refusal. A body that is whole already is not copied.
pub async fn whole_body(uri: &Uri, body: Body) -> Result<Bytes, Response> {
    let Ok(body) = to_bytes(body, BODY_LIMIT).await else {
        let message = format!(
            "the request broke off, or is larger than {} MiB. Shorten the conversation.",
            BODY_LIMIT >> 20
        );
        return Err(Gateway::refusal(
            uri,
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            message,
        ));
    };
    Ok(body)
}
