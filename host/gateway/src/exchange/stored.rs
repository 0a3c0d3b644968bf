//! The size of input that the provider keeps.

use checkrein_engine::{StoreError, Transaction};
use checkrein_model::Account;

use crate::Route;
use crate::json::Object;
use crate::judge::size_key;
use crate::wire::Stored;

/// How many tokens the model will read besides the request. What did not come through this session
/// is taken to fill the model's window.
pub async fn tokens(
    transaction: &Transaction,
    stored: &Stored,
    route: &Route,
) -> Result<u64, StoreError> {
    let window = route.facts.context_window;
    let known = match stored {
        Stored::Nothing => Some(0),
        Stored::Items => Some(transaction.session().spent(Account::Session).await?.tokens.output),
        Stored::Response(id) => transaction.recall(size_key(id)).and_then(|size| size.parse().ok()),
        Stored::Unknown => None,
    };
    Ok(known.into_iter().chain(window).min().unwrap_or(LARGEST_WINDOW))
}

/// For a model whose window is not known.
const LARGEST_WINDOW: u64 = 2_000_000;

/// The id in a whole reply, or in the first event of its stream.
pub fn response_id(json: &str) -> Option<String> {
    let json = Object::parse(json).ok()?.node;
    json.field("response").or(json.field("message")).unwrap_or(json).field("id")?.string()
}
