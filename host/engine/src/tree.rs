//! The owner of a session tree's state: what the store has of it, kept in memory.
//!
//! Decisions read only this. It changes under the tree's lock, when a batch has been committed or when
//! the store has turned out to be ahead.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use checkrein_model::{Decision, Digest, Masked, Phase, Vault};
use checkrein_store::{
    AuditRecord, Batch, LoadedState, RecordKind, StateKey, StateOwner, StateSelection, StateValues,
    StoreError, StoredValue, Subject,
};
use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{ChangeError, Session};

/// A session's latest calls are kept only while they are no larger than this together.
const MAX_RECENT_BYTES: usize = 4 << 20;
/// Up to this many values are added to a vault in less time than a change of threads takes.
const FEW_ORIGINALS: usize = 8;

/// What the sessions of one tree share.
pub struct Tree {
    /// Lets one decision of the tree run at a time, since its sessions share state. Nobody waits for a
    /// person with it held.
    pub decision_lock: Arc<tokio::sync::Mutex<()>>,
    pub vault: Arc<Vault>,
    pub memory: Mutex<TreeMemory>,
    changed: Notify,
}

#[derive(Default)]
pub struct TreeMemory {
    /// The store's revision of the tree.
    pub revision: i64,
    /// Rises whenever the store may have changes that were not made through this memory.
    epoch: u64,
    values: StateValues,
    /// Masked values that are in the vault, and go into the store with the tree's next batch.
    pub unsaved: HashMap<String, Masked>,
}

/// What one session has of its own.
#[derive(Default)]
pub struct SessionMemory {
    /// The tree's epoch in which it and its ancestors' values were last loaded.
    epoch: Option<u64>,
    /// The tree's revision up to which it has the memos.
    since: i64,
    values: StateValues,
    memos: HashMap<Digest, Arc<str>>,
    /// Absent until a policy asks for them.
    recent: Option<RecentCalls>,
}

/// The last `limit` tool calls, oldest first.
struct RecentCalls {
    limit: usize,
    calls: VecDeque<Arc<AuditRecord>>,
}

impl RecentCalls {
    fn is_small(&self) -> bool {
        self.calls.iter().map(|it| it.event.as_str().len()).sum::<usize>() <= MAX_RECENT_BYTES
    }
}

impl Tree {
    pub fn new(vault: Vault) -> Arc<Self> {
        Arc::new(Self {
            decision_lock: Arc::default(),
            vault: vault.into(),
            memory: Mutex::default(),
            changed: Notify::new(),
        })
    }

    /// After this, each session is loaded before it next decides.
    pub fn invalidate(&self) {
        self.memory.lock().epoch += 1;
    }

    pub async fn add_to_vault(&self, values: HashMap<String, Masked>) {
        let (vault, is_few) =
            (Arc::clone(&self.vault), values.len() + self.vault.size() <= FEW_ORIGINALS);
        if is_few || values.is_empty() {
            vault.add(values);
        } else if let Err(error) = tokio::task::spawn_blocking(move || vault.add(values)).await {
            std::panic::resume_unwind(error.try_into_panic().unwrap_or_else(|it| Box::new(it)));
        }
    }
}

impl SessionMemory {
    /// That of a session which has just been opened, and so has nothing stored.
    pub fn opened(parent: Option<&Session>) -> Self {
        let (epoch, since) = parent.map_or((Some(0), 0), |parent| {
            let memory = parent.memory.lock();
            (memory.epoch, memory.since)
        });
        Self { epoch, since, ..Self::default() }
    }

    /// That of a stored session, before it is loaded.
    pub fn unloaded() -> Self {
        Self { since: -1, ..Self::default() }
    }
}

/// Whether `recent-calls` lists a record.
pub fn is_settled_call(record: &AuditRecord) -> bool {
    record.phase == RecordKind::Event(Phase::ToolCall) && record.decision != Decision::Ask
}

pub fn write(values: &mut StateValues, at: &StateKey, value: Option<&StoredValue>) {
    let owned = values.entry(Arc::clone(&at.owner)).or_default();
    match (value, owned.get_mut(&at.key)) {
        (Some(new), Some(old)) => old.clone_from(new),
        (Some(new), None) => _ = owned.insert(at.key.clone(), new.clone()),
        (None, _) => _ = owned.remove(&at.key),
    }
}

impl Session {
    /// What is remembered under a key, as of the last commit or load. No policy can read it.
    pub fn recall(&self, key: Digest) -> Option<Arc<str>> {
        self.memory.lock().memos.get(&key).cloned()
    }

    /// Resolves when the memory of its tree next changes, counting from this call.
    pub fn next_change(&self) -> impl Future<Output = ()> {
        self.tree.changed.notified()
    }

    /// Loads all that other processes have done to the session and to the rules.
    pub async fn refresh(&self) -> Result<(), StoreError> {
        let _guard = self.tree.decision_lock.lock().await;
        self.load().await
    }

    /// Whether its memory is all that the store has, as far as this process knows.
    pub(crate) fn is_current(&self) -> bool {
        let epoch = self.tree.memory.lock().epoch;
        self.memory.lock().epoch == Some(epoch)
    }

    pub(crate) fn selection(&self, shared: Vec<StateOwner>) -> StateSelection {
        StateSelection {
            lineage: Arc::clone(&self.lineage),
            shared,
            since: self.memory.lock().since,
        }
    }

    /// The caller holds the tree's lock.
    pub(crate) async fn load(&self) -> Result<(), StoreError> {
        self.apply_loaded(self.engine.store.load(self.selection(Vec::new())).await?).await
    }

    /// Reads the values of the tree, or of a session of the lineage.
    pub(crate) fn with_values<T>(
        &self,
        holder: &StateOwner,
        read: impl FnOnce(&mut StateValues) -> T,
    ) -> T {
        match self
            .self_and_ancestors()
            .find(|it| matches!(holder, StateOwner::Session(id) if id == it.id()))
        {
            Some(session) => read(&mut session.memory.lock().values),
            None => read(&mut self.tree.memory.lock().values),
        }
    }

    /// Replaces the memory with what the store has. The caller holds the tree's lock.
    pub(crate) async fn apply_loaded(&self, mut loaded: LoadedState) -> Result<(), StoreError> {
        // The originals are added first. A memo says that a text has been screened, which is safe to
        // rely on only once the values that were found in it are in the vault.
        self.tree.add_to_vault(std::mem::take(&mut loaded.originals)).await;
        let tree = StateOwner::Tree(self.root().clone());
        let revision = loaded.revisions[&Subject::State(tree.clone())];
        let epoch = {
            let mut memory = self.tree.memory.lock();
            memory.epoch += u64::from(memory.revision != revision);
            (memory.revision, memory.values) =
                (revision, loaded.values.remove(&tree).unwrap_or_default());
            memory.epoch
        };
        for session in self.self_and_ancestors() {
            let values = loaded.values.remove(&StateOwner::Session(session.id().clone()));
            session.memory.lock().values = values.unwrap_or_default();
        }
        {
            let mut memory = self.memory.lock();
            if memory.since > revision {
                // The store has been put back to an earlier time, so it lacks some of these memos.
                *memory = SessionMemory::unloaded();
                return Err(StoreError::Overtaken);
            }
            if memory.epoch != Some(epoch) {
                memory.recent = None;
            }
            memory.memos.extend(loaded.memos);
            (memory.epoch, memory.since) = (Some(epoch), revision);
        }
        self.tree.changed.notify_waiters();
        self.engine.catch_up_to(loaded.revisions[&Subject::Rules]).await?;
        for session in self.self_and_ancestors().collect::<Vec<_>>() {
            let revision = loaded.revisions[&session.subject()];
            if session.policies_revision.load(Ordering::Acquire) != revision {
                Box::pin(session.reload_policies()).await.map_err(|error| match error {
                    ChangeError::Store(error) => error,
                    other => StoreError::Database(format!(
                        "a session's policy does not fit this process: {other}"
                    )),
                })?;
            }
        }
        Ok(())
    }

    /// Updates the memory with one of the session's own batches, which has been committed.
    pub(crate) fn apply(&self, batch: &Batch) {
        for (at, value) in &batch.writes {
            if matches!(at.holder, StateOwner::Session(_) | StateOwner::Tree(_)) {
                self.with_values(&at.holder, |values| write(values, at, value.as_ref()));
            }
        }
        let revision = {
            let mut memory = self.tree.memory.lock();
            batch.originals.keys().for_each(|tag| _ = memory.unsaved.remove(tag));
            memory.revision += 1;
            memory.revision
        };
        let mut memory = self.memory.lock();
        memory.memos.extend(batch.memos.iter().map(|(key, value)| (*key, Arc::clone(value))));
        memory.since = revision;
        if let Some(RecentCalls { limit, calls }) = &mut memory.recent {
            calls.extend(batch.records.iter().filter(|it| is_settled_call(it)).cloned());
            calls.drain(..calls.len().saturating_sub(*limit));
        }
        memory.recent.take_if(|recent| !recent.is_small());
        drop(memory);
        self.tree.changed.notify_waiters();
    }

    /// The last committed tool calls, oldest first. They are cached only if the caller holds the tree's lock.
    pub(crate) async fn recent_calls(
        &self,
        limit: usize,
        has_tree_lock: bool,
    ) -> Result<Vec<Arc<AuditRecord>>, StoreError> {
        if let Some(RecentCalls { calls, .. }) =
            self.memory.lock().recent.as_ref().filter(|it| it.limit >= limit)
        {
            return Ok(calls.range(calls.len().saturating_sub(limit)..).cloned().collect());
        }
        let stored = self.engine.store.recent_calls(self.id().clone(), limit as u32).await?;
        let calls: Vec<_> = stored.into_iter().map(Arc::new).collect();
        if has_tree_lock {
            self.memory.lock().recent = Some(RecentCalls { limit, calls: calls.clone().into() })
                .filter(RecentCalls::is_small);
        }
        Ok(calls)
    }

    pub(crate) fn subject(&self) -> Subject {
        Subject::Session(self.id().clone())
    }
}
