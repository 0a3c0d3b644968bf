//! The size of input that the provider keeps.

use checkrein_engine::{StoreError, Transaction};
use checkrein_model::Account;
use checkrein_wire::Stored;

use crate::Route;
use crate::judge::size_key;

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
