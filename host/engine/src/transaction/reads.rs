//! What a pass reads: what its transaction has staged, or else the committed state in memory.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::Usage;
use checkrein_store::{
    AccountKey, AuditRecord, SpendRead, StateKey, StateOwner, StateSelection, StateValues,
    StoreError, StoredValue, add_usage,
};

use super::Staging;
use crate::shared::SharedValues;
use crate::tree::is_settled_call;

impl Staging {
    pub async fn stored(&self, at: &StateKey) -> Result<Option<StoredValue>, StoreError> {
        if let Some(staged) = self.state.lock().staged.writes.get(at) {
            return Ok(staged.clone());
        }
        self.with_values(&at.holder, |values| values.get(&at.owner)?.get(&at.key).cloned()).await
    }

    /// The size of all the keys and values that one owner keeps with one holder.
    pub async fn state_bytes(&self, holder: &StateOwner, owner: &str) -> Result<u64, StoreError> {
        let size = |key: &String, value: &StoredValue| (key.len() + value.bytes.len()) as u64;
        let staged: HashMap<String, u64> = (self.state.lock().staged.writes.iter())
            .filter(|(at, _)| at.holder == *holder && *at.owner == *owner)
            .map(|(at, value)| {
                (at.key.clone(), value.as_ref().map_or(0, |value| size(&at.key, value)))
            })
            .collect();
        let committed = self.with_values(holder, |values| {
            let kept = values
                .get(owner)
                .into_iter()
                .flatten()
                .filter(|(key, _)| !staged.contains_key(*key));
            kept.map(|(key, value)| size(key, value)).sum::<u64>()
        });
        Ok(committed.await? + staged.values().sum::<u64>())
    }

    async fn with_values<T>(
        &self,
        holder: &StateOwner,
        read: impl FnOnce(&StateValues) -> T,
    ) -> Result<T, StoreError> {
        if matches!(holder, StateOwner::Session(_) | StateOwner::Tree(_)) {
            return Ok(self.session.with_values(holder, |values| read(values)));
        }
        let known =
            self.state.lock().staged.shared.iter().find(|(it, _)| it.holder == *holder).cloned();
        let shared = known
            .as_ref()
            .map_or_else(|| self.session.engine.shared.values(holder), |(it, _)| Arc::clone(it));
        if shared.revision().is_none() {
            Box::pin(self.load_shared(&shared)).await?;
        }
        let (revision, read) = match &*shared.loaded.lock() {
            Some((revision, values)) => (*revision, read(values)),
            None => return Err(StoreError::Overtaken),
        };
        let staged = &mut self.state.lock().staged;
        match staged.shared.iter_mut().find(|(it, _)| it.holder == *holder) {
            // It has now read two revisions, so the check must fail whichever the store has.
            Some((_, seen)) if *seen != revision => *seen = -1,
            Some(_) => {}
            None => staged.shared.push((shared, revision)),
        }
        Ok(read)
    }

    async fn load_shared(&self, shared: &SharedValues) -> Result<(), StoreError> {
        let selection = StateSelection {
            since: i64::MAX,
            ..self.session.selection(vec![shared.holder.clone()])
        };
        shared.take_from(&mut self.session.engine.store.load(selection).await?);
        Ok(())
    }

    /// What one of the session's accounts has used from a day on.
    pub async fn spent(&self, account: &AccountKey, since_day: i64) -> Result<Usage, StoreError> {
        let (known, charge) = {
            let state = self.state.lock();
            let known = state
                .staged
                .spend
                .iter()
                .find(|it| it.account == *account && it.since_day == since_day);
            (known.map(|it| it.usage), state.charge.as_ref().map(|it| it.counted_since(since_day)))
        };
        let engine = &self.session.engine;
        let usage = match known.or_else(|| engine.shared.spent(account, since_day)) {
            Some(usage) => usage,
            None => {
                let usage = engine.store.spent(account.clone(), since_day).await?;
                engine.shared.note_spent(account, since_day, usage);
                usage
            }
        };
        if known.is_none() {
            self.state.lock().staged.spend.push(SpendRead {
                account: account.clone(),
                since_day,
                usage,
            });
        }
        Ok(charge.map_or(usage, |charge| add_usage(usage, charge)))
    }

    /// The session's last tool calls, oldest first.
    pub async fn recent_calls(&self, limit: usize) -> Result<Vec<Arc<AuditRecord>>, StoreError> {
        let mut calls = self.session.recent_calls(limit, self.has_tree_lock()).await?;
        calls.extend(
            self.state.lock().staged.records.iter().filter(|it| is_settled_call(it)).cloned(),
        );
        calls.drain(..calls.len().saturating_sub(limit));
        Ok(calls)
    }
}
