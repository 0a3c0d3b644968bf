//! What was decided about each part of a history, so that it is judged once.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use checkrein_model::{Digest, Objection};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::Judge;
use crate::failure::Failure;

/// The verdict on one part, and its edits.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denial: Option<Objection>,
    /// The key of the newest user text in the request that brought a denied part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub denied_at: Option<String>,
    /// The part's text, if a policy rewrote it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Names the policies that masked it last.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub screened_by: Option<String>,
    /// The notes for the model that this part carries.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub reminders: Vec<String>,
    /// How many placeholders were in the last request that ended with this part.
    #[serde(skip_serializing_if = "is_zero")]
    pub placeholders: usize,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// The parts that are being judged, so that parallel requests put one question about each.
#[derive(Default)]
pub struct Claims(Mutex<HashMap<Digest, watch::Sender<()>>>);

/// Leave to judge one part. Whoever else has that part waits until this is dropped.
pub struct Claim<'t>(&'t Claims, Digest);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.0.lock().remove(&self.1);
    }
}

impl<'t> Judge<'t> {
    /// The memo under `key`, or else leave to make it.
    pub async fn memo_or_claim(&self, key: Digest) -> Result<Result<Memo, Claim<'t>>, Failure> {
        loop {
            if let Some(memo) = self.load(key)? {
                return Ok(Ok(memo));
            }
            let mut ended = match self.tenant.claims.0.lock().entry(key) {
                Entry::Occupied(other) => other.get().subscribe(),
                Entry::Vacant(free) => {
                    free.insert(watch::Sender::new(()));
                    return Ok(Err(Claim(&self.tenant.claims, key)));
                }
            };
            // The other request needs the turn to finish.
            self.transaction.commit().await?;
            _ = ended.changed().await;
            self.transaction.enter().await?;
        }
    }

    /// Changes a part's memo, and returns it.
    pub fn change_memo(
        &self,
        key: Digest,
        change: impl FnOnce(&mut Memo),
    ) -> Result<Memo, Failure> {
        let mut memo = self.load(key)?.unwrap_or_default();
        change(&mut memo);
        self.save(key, &memo);
        Ok(memo)
    }

    /// Notes text that the gateway released, which the agent will send back.
    pub fn note_released(&self, text: &str) {
        self.save(self.released_key(text), &true);
    }

    pub fn was_released(&self, text: &str) -> bool {
        self.transaction.recall(self.released_key(text)).is_some()
    }

    /// Agents get the text with its originals, and trim what they resend.
    fn released_key(&self, text: &str) -> Digest {
        Digest::of_parts(&["released", self.session.vault().restore(text).trim()])
    }
}
