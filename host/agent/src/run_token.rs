//! The check that a request from the sandbox has its run's token.

use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use checkrein_gateway::{Gateway, offered_tokens};
use checkrein_model::Digest;

/// Tokens are compared by digest, so the time that this takes says nothing about the right one.
pub fn offers(headers: &HeaderMap, token: Digest) -> bool {
    offered_tokens(headers).any(|offered| Digest::of(offered) == token)
}

/// The gateway's refusal of a request that does not offer the token.
pub fn wrong_token(uri: &Uri) -> Response {
    let message = "the request does not have this run's token. Send it as \
                   `Authorization: Bearer TOKEN` or as `x-api-key`.";
    Gateway::refusal(uri, StatusCode::UNAUTHORIZED, "invalid_token", message.into())
}
