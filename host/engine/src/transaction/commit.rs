//! From what a transaction has staged to a batch in the store, and from there to the memory.

use std::sync::Arc;

use checkrein_model::{BindingCap, FinalDecision, Money};
use checkrein_store::{
    Batch, CapBalance, Committed, HoldRequest, LoadedState, RevisionCheck, StateOwner, StoreError,
    Subject,
};

use super::{Staged, Staging, Transaction};
use crate::shared::SharedValues;
use crate::{Hold, finish_anyway, tree};

/// A transaction that has staged this much commits before it goes on, so that no write is long.
const MAX_RECORDS: usize = 64;
const MAX_BYTES: usize = 1 << 20;

/// The hold that was wanted, or the room under each cap if it does not fit.
type Held = Result<Option<Hold>, Vec<CapBalance>>;

impl Transaction {
    /// Commits what is staged, and releases the tree's lock. Only now may its decisions be acted on.
    pub async fn commit(&self) -> Result<(), StoreError> {
        self.0.flush(None).await.map(|_| self.0.release())
    }

    /// The same, and sets money aside on every account that the session spends from, if it fits under
    /// all the caps. If it does not, the rest is still committed, and this gives the room under each.
    pub async fn commit_holding(
        &self,
        amount: Money,
        caps: &[BindingCap],
        model: &str,
    ) -> Result<Result<Hold, Vec<CapBalance>>, StoreError> {
        let (request, terms) = self.session().hold_request(amount, caps, model);
        let held = self.0.flush(Some(request)).await?;
        self.0.release();
        Ok(held.and_then(|hold| hold.ok_or_else(Vec::new)).map(|hold| hold.with(terms)))
    }

    pub(crate) async fn commit_if_large(&self) -> Result<(), StoreError> {
        let is_large = {
            let records = &self.0.state.lock().staged.records;
            records.len() >= MAX_RECORDS
                || records.iter().map(|it| it.event.as_str().len()).sum::<usize>() >= MAX_BYTES
        };
        if is_large {
            self.commit().await?;
            self.enter().await?;
        }
        Ok(())
    }
}

impl Staging {
    /// Commits what is staged and releases the tree's lock, in the middle of a pass. The commit checks
    /// the caller's token, so no model or server is called for a caller whose token has been revoked.
    pub async fn pause(self: &Arc<Self>) -> Result<(), StoreError> {
        self.flush(None).await.map(|_| self.release())
    }

    /// Commits what is staged. This runs to its end even if the caller is dropped, which could
    /// otherwise leave the memory out of date, or a hold with no owner.
    async fn flush(self: &Arc<Self>, hold: Option<HoldRequest>) -> Result<Held, StoreError> {
        let staging = Arc::clone(self);
        finish_anyway(async move {
            let guard = staging.state.lock().tree_guard.take();
            let result = staging.write(hold).await;
            let mut state = staging.state.lock();
            (state.tree_guard, state.failure) =
                (guard, result.as_ref().err().cloned().or(state.failure.take()));
            result
        })
        .await
    }

    async fn write(&self, hold: Option<HoldRequest>) -> Result<Held, StoreError> {
        let (session, engine) = (&self.session, &self.session.engine);
        let (basis, staged, pending, has_committed) = {
            let mut state = self.state.lock();
            state.failure.clone().map_or(Ok(()), Err)?;
            (
                state.basis.take(),
                std::mem::take(&mut state.staged),
                state.charge.clone(),
                state.has_committed,
            )
        };
        let Staged { writes, memos, records, decisions, mut shared, spend } = staged;
        let mut batch =
            Batch { writes, memos, records, hold, ..Batch::new(Arc::clone(&session.lineage)) };
        let mut changes_tree = false;
        if let Some(basis) = basis {
            let seen = {
                let memory = session.tree.memory.lock();
                batch.originals = memory.unsaved.clone();
                memory.revision
            };
            changes_tree =
                !(batch.records.is_empty() && batch.memos.is_empty() && batch.originals.is_empty());
            if changes_tree || !has_committed {
                shared.sort_by_key(|(it, _)| {
                    (it.holder == StateOwner::Server, matches!(it.holder, StateOwner::Team(_)))
                });
                self.check_shared(&shared, &mut batch).await?;
                // An old version of a policy must not be judged by state that the new one has written.
                if !basis.chain.has_same_policies(&session.chain()) {
                    return Err(StoreError::Overtaken);
                }
                let subject = Subject::State(StateOwner::Tree(session.root().clone()));
                batch.checks.extend(basis.checks.into_iter().chain([RevisionCheck {
                    subject,
                    seen,
                    raises: changes_tree,
                }]));
                batch.selection =
                    session.selection(shared.iter().map(|(it, _)| it.holder.clone()).collect());
                (batch.token, batch.spend) = (self.caller.clone().flatten(), spend);
            }
        }
        let mut charge = match &pending {
            Some(pending) => Some(pending.lock().await),
            None => None,
        };
        batch.charge = charge.as_ref().and_then(|it| it.as_ref().cloned());
        if batch.checks.is_empty() && batch.charge.is_none() && batch.hold.is_none() {
            return Ok(Ok(None));
        }
        // The `Hold` is made before the commit, so that dropping it frees the money. A commit that
        // reports a failure may still have taken effect.
        let hold = batch.hold.as_ref().map(|request| Hold::new(session, request));
        let batch = Arc::new(batch);
        let held = match engine.store.commit(Arc::clone(&batch)).await {
            Ok(Committed::Whole) => Ok(hold),
            Ok(Committed::WithoutHold(rooms)) => {
                hold.into_iter().for_each(Hold::forget);
                Err(rooms)
            }
            Ok(Committed::Stale(loaded)) => {
                hold.into_iter().for_each(Hold::forget);
                drop(charge);
                Box::pin(self.reload_after_stale(&batch, &shared, *loaded)).await?;
                return Err(StoreError::Overtaken);
            }
            Err(error) => {
                session.tree.invalidate();
                return Err(error);
            }
        };
        if let Some(made) = charge.as_mut().and_then(|it| it.take()) {
            engine.note_charge(&made);
        }
        if changes_tree {
            session.apply(&batch);
        }
        self.after_commit(&batch, &shared, &decisions);
        Ok(held)
    }

    /// Locks the shared values that the batch writes, so that a race within this process is found here
    /// and not at the store. The loser then holds the locks through its next pass.
    async fn check_shared(
        &self,
        shared: &[(Arc<SharedValues>, i64)],
        batch: &mut Batch,
    ) -> Result<(), StoreError> {
        for (values, seen) in shared {
            let raises = batch.writes.keys().any(|at| at.holder == values.holder);
            if raises && !self.state.lock().contended.iter().any(|it| it.holder == values.holder) {
                let guard = values.lock_for_writing().await;
                self.state.lock().shared_guards.extend(guard);
            }
            if values.revision() != Some(*seen) {
                self.note_contended(shared);
                return Err(StoreError::Overtaken);
            }
            batch.checks.push(RevisionCheck {
                subject: Subject::State(values.holder.clone()),
                seen: *seen,
                raises,
            });
        }
        Ok(())
    }

    fn note_contended(&self, shared: &[(Arc<SharedValues>, i64)]) {
        self.state.lock().contended = shared.iter().map(|(values, _)| Arc::clone(values)).collect();
    }

    async fn reload_after_stale(
        &self,
        batch: &Batch,
        shared: &[(Arc<SharedValues>, i64)],
        mut loaded: LoadedState,
    ) -> Result<(), StoreError> {
        for (read, usage) in batch.spend.iter().zip(&loaded.spend) {
            self.session.engine.shared.note_spent(&read.account, read.since_day, *usage);
        }
        shared.iter().for_each(|(values, _)| values.take_from(&mut loaded));
        self.note_contended(shared);
        // The locks are released first, so that no other writer waits while the rules are attached anew.
        self.state.lock().shared_guards.clear();
        self.session.apply_loaded(loaded).await
    }

    fn after_commit(
        &self,
        batch: &Batch,
        shared: &[(Arc<SharedValues>, i64)],
        decisions: &[FinalDecision],
    ) {
        for (values, seen) in shared {
            let mut writes =
                batch.writes.iter().filter(|(at, _)| at.holder == values.holder).peekable();
            if let Some((revision, values)) = values.loaded.lock().as_mut()
                && revision == seen
                && writes.peek().is_some()
            {
                writes.for_each(|(at, value)| tree::write(values, at, value.as_ref()));
                *revision += 1;
            }
        }
        {
            let mut state = self.state.lock();
            (state.charge, state.has_committed, state.contended) = (None, true, Vec::new());
            state.shared_guards.clear();
            state.decision_log.note_commit();
        }
        batch
            .records
            .iter()
            .for_each(|record| self.session.engine.observer().recorded(record, self.trace));
        decisions.iter().for_each(|decided| self.session.announce(decided));
    }
}
