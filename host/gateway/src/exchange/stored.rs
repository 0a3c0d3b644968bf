//! The size of input that the provider keeps.

use checkrein_engine::{Session, StoreError};
use checkrein_model::{Account, Digest, Tokens};
use serde_json::Value;

use crate::Route;
use crate::wire::Stored;

/// How many tokens the model will read besides the request. What did not come through this session
/// is taken to fill the model's window.
pub async fn tokens(session: &Session, stored: &Stored, route: &Route) -> Result<u64, StoreError> {
    let window = route.facts.context_window;
    let known = match stored {
        Stored::Nothing => Some(0),
        Stored::Items => Some(session.spent(Account::Session).await?.tokens.output),
        Stored::Response(id) => session.recall(key(id)).await?.and_then(|size| size.parse().ok()),
        Stored::Unknown => None,
    };
    Ok(known.into_iter().chain(window).min().unwrap_or(LARGEST_WINDOW))
}

/// For a model whose window is not known.
const LARGEST_WINDOW: u64 = 2_000_000;

/// The id in a whole reply, or in the first event of its stream.
pub fn response_id(json: &str) -> Option<String> {
    let json: Value = serde_json::from_str(json).ok()?;
    json.get("response").or(json.get("message")).unwrap_or(&json)["id"].as_str().map(String::from)
}

/// Notes the size of a reply that a later request may continue.
pub async fn note(session: &Session, id: Option<String>, tokens: Tokens) -> Result<(), StoreError> {
    let Some(id) = id else { return Ok(()) };
    session.remember(key(&id), tokens.total().to_string()).await
}

fn key(id: &str) -> Digest {
    Digest::of_parts(&["response size", id])
}
