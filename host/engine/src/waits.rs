//! How long a tree of sessions has waited for people, so that a time limit can leave that out.

use checkrein_store::{StateKey, StateOwner, StoreError, StoredValue};
use serde::{Deserialize, Serialize};

use crate::{Answered, Session, Transaction};

#[derive(Default, Deserialize, Serialize)]
pub struct Waits {
    pub total_ms: u64,
    /// When the last wait ended. Two questions that wait at once count once.
    until_ms: i64,
}

impl Waits {
    pub fn key(session: &Session) -> StateKey {
        StateKey {
            holder: StateOwner::Tree(session.root().clone()),
            owner: "questions".into(),
            key: "waits".into(),
        }
    }

    pub fn read(stored: Option<StoredValue>) -> Self {
        stored.and_then(|it| serde_json::from_slice(&it.bytes).ok()).unwrap_or_default()
    }
}

impl Transaction {
    /// Stages the wait that an answer has just ended.
    pub(crate) async fn note_wait(&self, answered: &Answered) -> Result<(), StoreError> {
        let Some(asked_at) = answered.consent.asked_at else { return Ok(()) };
        let (key, now) = (Waits::key(self.session()), self.session().now().as_millisecond());
        let before = Waits::read(self.0.stored(&key).await?);
        let waited =
            u64::try_from(now - asked_at.as_millisecond().max(before.until_ms)).unwrap_or(0);
        let bytes = serde_json::json!(Waits { total_ms: before.total_ms + waited, until_ms: now })
            .to_string()
            .into_bytes();
        self.stage_write(key, StoredValue { bytes, version: None, sealed: false });
        Ok(())
    }
}
