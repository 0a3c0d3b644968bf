//! Several decisions of one session, which take effect in one write.
//!
//! A transaction holds its tree's lock from its first step to its commit. What it stages is seen by its
//! own later steps and by nobody else. If the store turns out to be ahead, the step or the commit fails
//! with [`StoreError::Overtaken`], and the caller does its work again after [`Transaction::restart`].
//! The lock is released, and what is staged is committed, before any wait for a person or a server.

mod commit;
mod decision_log;
mod reads;

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use checkrein_model::{Digest, FinalDecision, TraceParent};
use checkrein_store::{
    AuditRecord, RevisionCheck, SpendRead, StateKey, StoreError, StoredValue, Subject,
};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;

use self::decision_log::DecisionLog;
use crate::chain::Chain;
use crate::shared::SharedValues;
use crate::{PendingCharge, Session};

/// Only other processes on the same store can make a transaction lose again and again.
const MAX_ATTEMPTS: usize = 1000;

/// Dropping it forgets all that it has not committed.
pub struct Transaction(pub(crate) Arc<Staging>);

/// A transaction as its passes hold it.
pub(crate) struct Staging {
    pub session: Arc<Session>,
    /// Present if it is for a caller, with the id of the caller's token if that is stored.
    caller: Option<Option<String>>,
    trace: Option<TraceParent>,
    state: Mutex<State>,
    /// What models and servers have answered, so that a pass that is repeated makes no call twice.
    pub answers: Mutex<HashMap<Digest, Value>>,
    pub question_listener: std::sync::OnceLock<tokio::sync::mpsc::UnboundedSender<crate::Question>>,
}

#[derive(Default)]
struct State {
    tree_guard: Option<OwnedMutexGuard<()>>,
    /// Present from when the tree's lock is taken until a commit or a restart.
    basis: Option<RevisionsRead>,
    staged: Staged,
    /// The shared values that it has lost a race for, and the locks that it holds on shared values.
    contended: Vec<Arc<SharedValues>>,
    shared_guards: Vec<OwnedMutexGuard<()>>,
    charge: Option<PendingCharge>,
    decision_log: DecisionLog,
    /// Why nothing more can be done before a restart.
    failure: Option<StoreError>,
    attempts: usize,
    has_committed: bool,
}

/// The rules that the staged decisions were made under.
struct RevisionsRead {
    checks: Vec<RevisionCheck>,
    chain: Arc<Chain>,
}

#[derive(Default)]
struct Staged {
    writes: HashMap<StateKey, Option<StoredValue>>,
    memos: HashMap<Digest, Arc<str>>,
    records: Vec<Arc<AuditRecord>>,
    /// For the observer to hear of.
    decisions: Vec<FinalDecision>,
    /// The shared values that were read, with their revisions.
    shared: Vec<(Arc<SharedValues>, i64)>,
    spend: Vec<SpendRead>,
}

impl Transaction {
    /// A transaction of the host's own.
    pub fn new(session: &Arc<Session>) -> Self {
        Self::with(session, None, None)
    }

    /// One that fails if the session has ended, or if the token with this id has been revoked.
    pub fn for_caller(
        session: &Arc<Session>,
        token: Option<String>,
        trace: Option<TraceParent>,
    ) -> Self {
        Self::with(session, Some(token), trace)
    }

    fn with(
        session: &Arc<Session>,
        caller: Option<Option<String>>,
        trace: Option<TraceParent>,
    ) -> Self {
        let session = Arc::clone(session);
        Self(Arc::new(Staging {
            session,
            caller,
            trace,
            state: Mutex::default(),
            answers: Mutex::default(),
            question_listener: Default::default(),
        }))
    }

    /// From now on, `listener` gets each question that it waits for, as a person may be shown it.
    pub fn report_questions(&self, listener: tokio::sync::mpsc::UnboundedSender<crate::Question>) {
        _ = self.0.question_listener.set(listener);
    }

    /// Its session.
    pub fn session(&self) -> &Arc<Session> {
        &self.0.session
    }

    /// Takes the tree's lock, unless it holds that already. [`Self::recall`] and [`Self::remember`]
    /// need it, and every step that judges returns with it.
    pub async fn enter(&self) -> Result<(), StoreError> {
        self.0.enter().await
    }

    /// Does `work` and commits it, again and again until nothing that it read has changed meanwhile.
    pub async fn run<T, F: Future<Output = Result<T, StoreError>>>(
        &self,
        work: impl Fn() -> F,
    ) -> Result<T, StoreError> {
        let first = self.0.state.lock().decision_log.len();
        loop {
            let attempt = async {
                self.enter().await?;
                let done = work().await?;
                self.commit().await.map(|()| done)
            };
            match attempt.await {
                Err(StoreError::Overtaken) => self.restart_from(first)?,
                result => return result,
            }
        }
    }

    /// Forgets what is staged. An event whose decision has been committed gets that decision again.
    pub fn restart(&self) -> Result<(), StoreError> {
        self.restart_from(0)
    }

    fn restart_from(&self, first: usize) -> Result<(), StoreError> {
        let mut state = self.0.state.lock();
        (state.basis, state.staged, state.failure) = Default::default();
        state.shared_guards.clear();
        state.decision_log.rewind(first);
        state.attempts += 1;
        if state.attempts < MAX_ATTEMPTS {
            return Ok(());
        }
        Err(StoreError::Database(format!(
            "other decisions changed the same state {MAX_ATTEMPTS} times in a row"
        )))
    }

    /// What is remembered under a key. No policy can read it.
    pub fn recall(&self, key: Digest) -> Option<Arc<str>> {
        let staged = self.0.state.lock().staged.memos.get(&key).cloned();
        staged.or_else(|| self.0.session.recall(key))
    }

    /// Remembers text for as long as the session is stored.
    pub fn remember(&self, key: Digest, value: &str) {
        if self.recall(key).is_none_or(|known| *known != *value) {
            self.0.state.lock().staged.memos.insert(key, value.into());
        }
    }

    /// Makes a charge with the next commit. Policies see it at once.
    pub fn charge(&self, charge: PendingCharge) {
        self.0.state.lock().charge = Some(charge);
    }

    pub(crate) fn stage_write(&self, key: StateKey, value: StoredValue) {
        self.0.state.lock().staged.writes.insert(key, Some(value));
    }

    pub(crate) fn stage(
        &self,
        record: AuditRecord,
        writes: Vec<(StateKey, Option<StoredValue>)>,
        decided: Option<&FinalDecision>,
    ) {
        let staged = &mut self.0.state.lock().staged;
        staged.writes.extend(writes);
        staged.records.push(record.into());
        staged.decisions.extend(
            decided.filter(|_| self.0.session.engine.observer().wants_decisions()).cloned(),
        );
    }
}

impl Drop for Transaction {
    /// Releases the locks and discards what is staged at once, since a pass that is being cancelled on
    /// another thread may keep the `Staging` alive a little longer.
    fn drop(&mut self) {
        let abandoned = State { failure: Some(StoreError::Ended), ..State::default() };
        let _state = std::mem::replace(&mut *self.0.state.lock(), abandoned);
    }
}

impl Staging {
    pub async fn enter(&self) -> Result<(), StoreError> {
        let (has_tree_lock, contended) = {
            let state = self.state.lock();
            match (&state.failure, &state.basis) {
                (Some(failure), _) => return Err(failure.clone()),
                (None, Some(_)) => return Ok(()),
                (None, None) => (state.tree_guard.is_some(), state.contended.clone()),
            }
        };
        let session = &self.session;
        if !has_tree_lock {
            let guard = Arc::clone(&session.tree.decision_lock).lock_owned().await;
            self.state.lock().tree_guard = Some(guard);
        }
        if !session.is_current() {
            Box::pin(session.load()).await?;
        }
        for values in contended {
            let guard = values.lock_for_writing().await;
            self.state.lock().shared_guards.extend(guard);
        }
        if self.caller.is_some() && session.has_ended() {
            return Err(StoreError::Ended);
        }
        // The revisions are read before the chain, so that they are never the newer of the two.
        let rules = session.engine.rules_revision().map(|seen| (Subject::Rules, seen));
        let own = session
            .self_and_ancestors()
            .map(|it| (it.subject(), it.policies_revision.load(Ordering::Acquire)));
        let checks = own
            .chain(rules)
            .map(|(subject, seen)| RevisionCheck { subject, seen, raises: false })
            .collect();
        let mut state = self.state.lock();
        // What a pass has read without the tree's lock is read again.
        state.staged = Staged::default();
        state.basis = Some(RevisionsRead { checks, chain: session.chain() });
        Ok(())
    }

    pub fn has_tree_lock(&self) -> bool {
        self.state.lock().basis.is_some()
    }

    fn release(&self) {
        let mut state = self.state.lock();
        (state.tree_guard, state.basis) = (None, None);
        state.shared_guards.clear();
    }
}
