//! Opening sessions, new and stored.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use checkrein_model::{Level, SessionId, Vault};
use checkrein_store::{AuditRecord, PolicyRecord, SessionRecord, StoreError};
use futures_util::FutureExt;
use parking_lot::Mutex;

use crate::chain::Chain;
use crate::{ChangeError, Engine, Overseer, Policies, Session};

const MAX_DEPTH: usize = 64;

/// What a new session is to be.
#[derive(Clone, Default)]
pub struct SessionSpec {
    /// Its parent, whose policies it obeys and whose budgets it spends from.
    pub parent: Option<Arc<Session>>,
    /// Whose it is. A child always belongs to its parent's user.
    pub user: String,
    /// The user's own name for it.
    pub alias: Option<String>,
    /// The agent's name, which chooses the agent level.
    pub agent: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// Whether it brings a loop's gates, in the place of those of its agent's usual loop.
    pub own_loop: bool,
    /// The session level.
    pub policies: Vec<PolicyRecord>,
}

/// Why a session could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The chain of parents is too long.
    #[error("a session can have at most {MAX_DEPTH} ancestors")]
    TooDeep,
    /// Another open session of the user has its alias.
    #[error("another open session has that name")]
    AliasTaken,
    /// There is no such session.
    #[error("there is no such session")]
    Unknown,
    /// It has been ended.
    #[error("the session has ended")]
    Ended,
    /// Its policies cannot be attached.
    #[error(transparent)]
    Policies(#[from] ChangeError),
    /// It could not be read or recorded.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Engine {
    /// Opens a session whose questions go to `overseer`.
    pub async fn open(
        self: &Arc<Self>,
        spec: SessionSpec,
        overseer: Arc<dyn Overseer>,
    ) -> Result<Arc<Session>, OpenError> {
        let SessionSpec { parent, user, alias, agent, workspace, own_loop, policies } = spec;
        if parent.as_ref().is_some_and(|parent| parent.lineage.len() > MAX_DEPTH) {
            return Err(OpenError::TooDeep);
        }
        let record = SessionRecord {
            id: SessionId::random(),
            parent: parent.as_ref().map(|parent| parent.id().clone()),
            user: parent.as_ref().map_or(user, |parent| parent.record.user.clone()),
            alias,
            agent,
            workspace,
            own_loop,
            at: checkrein_store::now(),
            ended: None,
        };
        let _attaching = self.attaching.read().await;
        let own = self.rules().registry.attach_records(Level::Session, &policies).await?;
        if !self.store.create_session(record.clone(), policies).await? {
            return Err(OpenError::AliasTaken);
        }
        let vault = self.vault_of(&record, parent.as_deref());
        Ok(self.enliven(record, parent, own, vault, overseer))
    }

    /// A session that was opened earlier, perhaps by another process, as it was left.
    pub async fn resume(
        self: &Arc<Self>,
        id: &SessionId,
        overseer: Arc<dyn Overseer>,
    ) -> Result<Arc<Session>, OpenError> {
        let live = self.live.lock().get(id).and_then(Weak::upgrade);
        if let Some(session) = live {
            return if session.has_ended() { Err(OpenError::Ended) } else { Ok(session) };
        }
        let record = self.store.session(id.clone()).await?.ok_or(OpenError::Unknown)?;
        let parent = match &record.parent {
            Some(parent) => Some(self.resume_boxed(parent, Arc::clone(&overseer)).await?),
            None => None,
        };
        // Read again under the lock, since ending a session takes it too.
        let _attaching = self.attaching.read().await;
        if self.store.session(id.clone()).await?.is_none_or(|record| record.ended.is_some()) {
            return Err(OpenError::Ended);
        }
        let records = self.store.policies(Some(id.clone())).await?;
        let own = self.rules().registry.attach_records(Level::Session, &records).await?;
        let vault = self.vault_of(&record, parent.as_deref());
        if parent.is_none() {
            vault.add(self.store.originals(id.clone()).await?);
        }
        Ok(self.enliven(record, parent, own, vault, overseer))
    }

    /// Ends a session and its descendants: all that they still try is denied. Returns their ids.
    pub async fn end(
        &self,
        id: &SessionId,
        change: AuditRecord,
    ) -> Result<Vec<SessionId>, StoreError> {
        let _attaching = self.attaching.write().await;
        let ended = self.store.end_session(id.clone(), change).await?;
        let live = |id| self.live.lock().get(id).and_then(Weak::upgrade);
        ended.iter().filter_map(live).for_each(|session| session.note_end());
        self.instances.forget(&ended);
        Ok(ended)
    }

    fn resume_boxed<'a>(
        self: &'a Arc<Self>,
        id: &'a SessionId,
        overseer: Arc<dyn Overseer>,
    ) -> futures_util::future::BoxFuture<'a, Result<Arc<Session>, OpenError>> {
        self.resume(id, overseer).boxed()
    }

    fn vault_of(&self, record: &SessionRecord, parent: Option<&Session>) -> Arc<Vault> {
        let own = || Vault::new(self.store.secret(record.id.as_str())).into();
        parent.map_or_else(own, |parent| Arc::clone(&parent.vault))
    }

    /// If another caller has brought the session to life meanwhile, theirs is the one.
    fn enliven(
        self: &Arc<Self>,
        record: SessionRecord,
        parent: Option<Arc<Session>>,
        own: Policies,
        vault: Arc<Vault>,
        overseer: Arc<dyn Overseer>,
    ) -> Arc<Session> {
        let mut live = self.live.lock();
        if let Some(session) = live.get(&record.id).and_then(Weak::upgrade) {
            return session;
        }
        let ancestors = parent.iter().flat_map(|parent| &parent.lineage);
        let session = Arc::new(Session {
            engine: Arc::clone(self),
            overseer,
            lineage: ancestors.chain([&record.id]).cloned().collect(),
            turn: parent.as_ref().map(|parent| Arc::clone(&parent.turn)).unwrap_or_default(),
            record,
            parent,
            vault,
            own: own.into(),
            editing: tokio::sync::Mutex::default(),
            chain: Mutex::new(Arc::new(Chain { generation: u64::MAX, ..Chain::default() })),
            ended: AtomicBool::new(false),
            seen: Default::default(),
        });
        // Sweeping only when the map is full keeps the cost for each session constant.
        if live.len() == live.capacity() {
            live.retain(|_, session| session.strong_count() > 0);
        }
        live.insert(session.id().clone(), Arc::downgrade(&session));
        session
    }
}
