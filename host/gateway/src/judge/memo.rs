//! What was decided about each part of a history, so that it is judged once.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_engine::Session;
use checkrein_model::{Digest, Objection};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Mutex;

use crate::failure::Failure;

/// The verdict on one part, and its edits.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Memo {
    pub denial: Option<Objection>,
    /// The key of the newest user text in the request that brought a denied part.
    pub denied_at: Option<String>,
    /// The part's text, if a policy rewrote it.
    pub text: Option<String>,
    /// Names the policies that masked it last.
    pub screened_by: Option<String>,
    /// The notes for the model that this part carries.
    pub reminders: Vec<String>,
    /// How many placeholders were in the last request that ended with this part.
    pub placeholders: usize,
}

/// A session's memos. The store keeps them, and a cell for each makes parallel requests share one
/// judgement.
pub struct Memos {
    session: Arc<Session>,
    cells: parking_lot::Mutex<HashMap<Digest, Arc<Mutex<Option<Memo>>>>>,
}

impl Memos {
    pub fn new(session: Arc<Session>) -> Self {
        Self { session, cells: parking_lot::Mutex::default() }
    }

    fn cell(&self, key: Digest) -> Arc<Mutex<Option<Memo>>> {
        Arc::clone(self.cells.lock().entry(key).or_default())
    }

    /// The memo under `key`, made by `judge` if there is none. If this is dropped before `judge`
    /// ends, nothing is remembered, and the next caller judges.
    pub async fn once(
        &self,
        key: Digest,
        judge: impl Future<Output = Result<Memo, Failure>>,
    ) -> Result<Memo, Failure> {
        let mut cell = self.cell(key).lock_owned().await;
        if cell.is_none() {
            *cell = self.load(key).await?;
        }
        if let Some(memo) = &*cell {
            return Ok(memo.clone());
        }
        let memo = cell.insert(judge.await?);
        self.save(key, memo).await?;
        Ok(memo.clone())
    }

    /// Adds reminders to a memo that [`Self::once`] has returned.
    pub async fn remind(&self, key: Digest, reminders: Vec<String>) -> Result<Memo, Failure> {
        let mut cell = self.cell(key).lock_owned().await;
        let memo = cell.get_or_insert_default();
        for reminder in reminders {
            if !memo.reminders.contains(&reminder) {
                memo.reminders.push(reminder);
            }
        }
        self.save(key, memo).await?;
        Ok(memo.clone())
    }

    /// Notes that these maskers have seen a part whose memo [`Self::once`] has returned.
    pub async fn note_screened(&self, key: Digest, maskers: Option<String>) -> Result<(), Failure> {
        let mut cell = self.cell(key).lock_owned().await;
        let memo = cell.get_or_insert_default();
        memo.screened_by = maskers;
        self.save(key, memo).await
    }

    /// Notes [`Memo::placeholders`] in a memo that [`Self::once`] has returned.
    pub async fn note_placeholders(&self, key: Digest, count: usize) -> Result<(), Failure> {
        let mut cell = self.cell(key).lock_owned().await;
        let memo = cell.get_or_insert_default();
        memo.placeholders = count;
        self.save(key, memo).await
    }

    /// Notes text that the gateway released, which the agent will send back.
    pub async fn note_released(&self, text: &str) -> Result<(), Failure> {
        self.save(self.released_key(text), &true).await
    }

    pub async fn was_released(&self, text: &str) -> Result<bool, Failure> {
        Ok(self.load(self.released_key(text)).await?.unwrap_or(false))
    }

    pub async fn save(&self, key: Digest, value: &impl Serialize) -> Result<(), Failure> {
        let mut json = json!(value);
        self.session.vault().conceal_json(&mut json);
        Ok(self.session.remember(key, json.to_string()).await?)
    }

    pub async fn load<T: DeserializeOwned>(&self, key: Digest) -> Result<Option<T>, Failure> {
        let Some(json) = self.session.recall(key).await? else { return Ok(None) };
        serde_json::from_str(&json).map(Some).map_err(|error| {
            let message =
                format!("a stored verdict cannot be read ({error}). Start a new session.");
            Failure::store_failed(message)
        })
    }

    /// Agents get the text with its originals, and trim what they resend.
    fn released_key(&self, text: &str) -> Digest {
        Digest::of_parts(&["released", self.session.vault().restore(text).trim()])
    }
}
