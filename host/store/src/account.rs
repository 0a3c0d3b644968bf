//! The names under which spend is kept.

use std::ops::Deref;

use checkrein_model::SessionId;
use serde_json::json;

const USERS: &str = "user:";
const MODELS: &str = "model:";

/// One account of the ledger.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AccountKey(pub(crate) String);

impl AccountKey {
    /// One session alone.
    pub fn session(id: &SessionId) -> Self {
        Self(format!("session:{id}"))
    }

    /// A session and its descendants.
    pub fn subtree(id: &SessionId) -> Self {
        Self(format!("subtree:{id}"))
    }

    /// The part of [`Self::subtree`] that subscriptions cover.
    pub fn covered(id: &SessionId) -> Self {
        Self(format!("covered:{id}"))
    }

    /// All of a user's sessions.
    pub fn user(user: &str) -> Self {
        Self(format!("{USERS}{user}"))
    }

    /// What a user spends on one model.
    pub fn model(user: &str, model: &str) -> Self {
        Self(format!("{MODELS}{}", json!([user, model])))
    }

    /// How the keys of [`Self::user`] and of [`Self::model`] begin, for one user or for all.
    pub fn user_prefixes(only: Option<&str>) -> [String; 2] {
        let models = only.map(|user| format!("[{},", json!(user))).unwrap_or_default();
        [format!("{USERS}{}", only.unwrap_or_default()), format!("{MODELS}{models}")]
    }

    /// The user, and the model if there is one, of a key of either of those two kinds.
    pub fn user_and_model(&self) -> Option<(String, Option<String>)> {
        match self.0.strip_prefix(MODELS) {
            Some(pair) => serde_json::from_str(pair).ok(),
            None => Some((self.0.strip_prefix(USERS)?.to_owned(), None)),
        }
    }
}

impl Deref for AccountKey {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

#[cfg(test)]
impl From<&str> for AccountKey {
    fn from(key: &str) -> Self {
        Self(key.into())
    }
}
