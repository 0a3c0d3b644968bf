//! A session and the transaction in which its events are being judged.

use std::sync::Arc;

use checkrein_engine::{EventContext, OnDecision, Session, StoreError, Transaction};
use checkrein_model::{Digest, Directives, Event, EventData, FinalDecision, Json, Objection};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::GatewaySession;
use crate::error::ExchangeError;
use crate::progress::{PROGRESS, Progress, STOP, read_stop};

/// Judges a session's events in one transaction. Enter the transaction before calling a method that
/// is not `async`.
#[derive(Clone, Copy)]
pub struct Judge<'t> {
    pub gateway_session: &'t GatewaySession,
    pub session: &'t Arc<Session>,
    pub transaction: &'t Transaction,
}

impl<'t> Judge<'t> {
    pub fn new(gateway_session: &'t GatewaySession, transaction: &'t Transaction) -> Self {
        Self { gateway_session, session: &gateway_session.session, transaction }
    }

    /// Judges something that the agent or the model did.
    pub async fn judge(
        &self,
        data: EventData,
        event_context: &EventContext,
    ) -> Result<FinalDecision, StoreError> {
        self.judge_event(Event::from_agent(data).into(), event_context, &|_| ()).await
    }

    pub async fn judge_event(
        &self,
        event: Arc<Event>,
        event_context: &EventContext,
        keep: OnDecision<'_>,
    ) -> Result<FinalDecision, StoreError> {
        let keep = |decided: &FinalDecision| {
            self.keep_directives(&decided.directives);
            keep(decided);
        };
        // Boxed, because the engine's future is large and every exchange would hold several.
        Box::pin(self.transaction.judge(event, event_context, &keep)).await
    }

    /// Shows text to the policies that mask.
    pub async fn screen(&self, text: String) -> Result<(), ExchangeError> {
        self.transaction.screen(text).await?.map_err(ExchangeError::Refused)
    }

    /// Saves the directives of a decision that later requests need: reminders, another turn and a stop.
    pub fn keep_directives(&self, directives: &Directives) {
        if !directives.reminders.is_empty() || directives.another_turn.is_some() {
            self.update(|progress| progress.add_directives(directives));
        }
        if let Some(stop) = directives.stop.as_ref().filter(|_| self.stop().is_none()) {
            self.save(*STOP, stop);
        }
    }

    /// Why a policy stopped the run for good, if one has.
    pub fn stop(&self) -> Option<Objection> {
        read_stop(self.transaction.recall(*STOP))
    }

    pub fn update<T>(&self, change: impl FnOnce(&mut Progress) -> T) -> T {
        let before = Progress::read(self.transaction.recall(*PROGRESS));
        let mut after = before.clone();
        let result = change(&mut after);
        if after != before {
            self.save(*PROGRESS, &after);
        }
        result
    }

    /// Changes a session's progress in a commit of its own.
    pub async fn commit_update<T>(
        gateway_session: &GatewaySession,
        change: impl Fn(&mut Progress) -> T,
    ) -> Result<T, StoreError> {
        let transaction = Transaction::new(&gateway_session.session);
        transaction
            .run(|| async { Ok(Judge::new(gateway_session, &transaction).update(&change)) })
            .await
    }

    /// The digest by which a judged prompt is recognised. It ignores white space at the ends, since
    /// agents trim the prompts that they are given.
    pub fn prompt_digest(text: &str) -> Digest {
        Digest::of(text.trim())
    }

    /// Remembers a value, with placeholders for the originals in its strings.
    pub fn save(&self, key: Digest, value: &impl Serialize) {
        let (mut json, vault) = (Json::of(value), self.session.vault());
        if !vault.is_empty() {
            json.change_strings(|text| {
                Some(vault.conceal(text)).filter(|it| it != text).map(Into::into)
            });
        }
        self.transaction.remember(key, json.as_str());
    }

    pub fn load<T: DeserializeOwned>(&self, key: Digest) -> Result<Option<T>, ExchangeError> {
        let Some(json) = self.transaction.recall(key) else { return Ok(None) };
        serde_json::from_str(&json).map(Some).map_err(|error| {
            ExchangeError::store_failed(format!(
                "a stored verdict cannot be read ({error}). Start a new session."
            ))
        })
    }
}
