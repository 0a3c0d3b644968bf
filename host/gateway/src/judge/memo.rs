//! What was decided about each part of a history, so that it is judged once.

use checkrein_model::{Digest, Objection};
use serde::{Deserialize, Serialize};

use super::Judge;
use crate::claims::Claim;
use crate::error::ExchangeError;

/// The decision on one part, and its edits.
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
    /// The digest of the masking policies that last screened the part.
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

impl<'t> Judge<'t> {
    /// The memo under `key`, or else the claim that lets this request make it.
    pub async fn memo_or_claim(
        &self,
        key: Digest,
    ) -> Result<Result<Memo, Claim<'t>>, ExchangeError> {
        loop {
            if let Some(memo) = self.load(key)? {
                return Ok(Ok(memo));
            }
            let mut ended = match self.gateway_session.claims.take(key) {
                Ok(claim) => return Ok(Err(claim)),
                Err(ended) => ended,
            };
            // Committing releases the session tree's lock, which the request with the claim needs
            // in order to finish.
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
    ) -> Result<Memo, ExchangeError> {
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

    /// The key is of the restored and trimmed text, since agents get the text with its originals
    /// and trim what they resend.
    fn released_key(&self, text: &str) -> Digest {
        Digest::of_parts(&["released", self.session.vault().restore(text).trim()])
    }
}
