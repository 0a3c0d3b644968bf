//! Opening sessions, new and stored.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Weak};

use checkrein_model::{Level, SessionId, Vault};
use checkrein_store::{AuditRecord, PolicyRecord, Removal, SessionRecord, StoreError, Subject};
use futures_util::FutureExt;
use parking_lot::Mutex;

use crate::accounts::own_accounts;
use crate::chain::Chain;
use crate::tree::{SessionMemory, Tree};
use crate::{Approver, ChangeError, Engine, Policies, Session};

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
    /// The user's team that it is billed to. The default is their first, and a child's is its parent's.
    pub team: Option<String>,
    /// The agent's name, which chooses the agent level.
    pub agent: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// Whether it brings a loop's gates, in the place of those of its agent's usual loop.
    pub own_loop: bool,
    /// The session level.
    pub policies: Vec<PolicyRecord>,
    /// An ended session to open again, with its state, spend and masked values. It must have been opened with the
    /// same user, parent and workspace, and with no alias.
    pub resume: Option<SessionId>,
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
    /// It cannot be opened again, since it has not ended.
    #[error("the session is still open")]
    StillOpen,
    /// Its policies cannot be attached.
    #[error(transparent)]
    Policies(#[from] ChangeError),
    /// It could not be read or recorded.
    #[error(transparent)]
    Store(#[from] StoreError),
}

impl Engine {
    /// Opens a session whose questions go to `approver`.
    pub async fn open(
        self: &Arc<Self>,
        spec: SessionSpec,
        approver: Arc<dyn Approver>,
    ) -> Result<Arc<Session>, OpenError> {
        let SessionSpec { parent, user, alias, team, agent, workspace, own_loop, policies, resume } =
            spec;
        if parent.as_ref().is_some_and(|parent| parent.lineage.len() > MAX_DEPTH) {
            return Err(OpenError::TooDeep);
        }
        let (user, team) = match &parent {
            Some(parent) => (parent.record.user.clone(), parent.record.team.clone()),
            None => (user, team),
        };
        let record = SessionRecord {
            team: self.rules().teams.of(&user).billed(team.as_deref()).as_deref().map(String::from),
            id: resume.clone().unwrap_or_else(SessionId::random),
            parent: parent.as_ref().map(|parent| parent.id().clone()),
            user,
            alias,
            agent,
            workspace,
            own_loop,
            at: self.store.clock().now(),
            ended: None,
        };
        let attaching = self.attaching.read().await;
        let own = self.rules().registry.attach_records(Level::Session, &policies).await?;
        if let Some(id) = resume {
            self.reopen(record, policies).await?;
            drop(attaching);
            return self.resume(&id, approver).await;
        }
        if !self.store.create_session(record.clone(), policies).await? {
            return Err(OpenError::AliasTaken);
        }
        own_accounts(&record.id)
            .for_each(|account| self.shared.note_spent(&account, i64::MIN, Default::default()));
        let memory = SessionMemory::opened(parent.as_deref());
        Ok(self.activate(record, parent, (own, 0), memory, approver))
    }

    /// A session that was opened earlier, perhaps by another process, as it was left.
    pub async fn resume(
        self: &Arc<Self>,
        id: &SessionId,
        approver: Arc<dyn Approver>,
    ) -> Result<Arc<Session>, OpenError> {
        let live = self.live.lock().get(id).and_then(Weak::upgrade);
        // One that has ended here may have been opened again since, which only the store knows.
        if let Some(session) = live.filter(|session| !session.has_ended()) {
            if !session.is_current() {
                session.refresh().await?;
            }
            return if session.has_ended() { Err(OpenError::Ended) } else { Ok(session) };
        }
        let record = self.store.session(id.clone()).await?.ok_or(OpenError::Unknown)?;
        let parent = match &record.parent {
            Some(parent) => Some(self.resume_boxed(parent, Arc::clone(&approver)).await?),
            None => None,
        };
        // Read again under the lock, since ending a session takes it too.
        let attaching = self.attaching.read().await;
        let revision = self.store.revision(Subject::Session(id.clone())).await?;
        if self.store.session(id.clone()).await?.is_none_or(|record| record.ended.is_some()) {
            return Err(OpenError::Ended);
        }
        let records = self.store.policies(Some(id.clone())).await?;
        let own = self.rules().registry.attach_records(Level::Session, &records).await?;
        let session =
            self.activate(record, parent, (own, revision), SessionMemory::unloaded(), approver);
        drop(attaching);
        session.refresh().await?;
        Ok(session)
    }

    /// Ends a session and its descendants: all that they still try is denied. Returns their ids.
    pub async fn end(
        &self,
        id: &SessionId,
        change: AuditRecord,
    ) -> Result<Vec<SessionId>, StoreError> {
        let _attaching = self.attaching.write().await;
        let ended = self.store.end_session(id.clone(), change).await?;
        self.forget(&ended);
        Ok(ended)
    }

    /// Ends all that a user has, and lets them have no new key.
    pub async fn remove_user(
        &self,
        name: &str,
        change: AuditRecord,
    ) -> Result<Removal, StoreError> {
        let _attaching = self.attaching.write().await;
        self.store.remove_user(name.into(), change).await.inspect(|it| self.forget(&it.sessions))
    }

    fn forget(&self, ended: &[SessionId]) {
        let live = |id| self.live.lock().get(id).and_then(Weak::upgrade);
        ended.iter().filter_map(live).for_each(|session| session.note_end());
        self.instances.forget(ended);
        self.shared.forget_spend(ended.iter().flat_map(own_accounts));
    }

    async fn reopen(
        &self,
        record: SessionRecord,
        policies: Vec<PolicyRecord>,
    ) -> Result<(), OpenError> {
        let origin = |it: &SessionRecord| {
            (it.user.clone(), it.parent.clone(), it.workspace.clone(), it.alias.clone())
        };
        let stored = self.store.session(record.id.clone()).await?;
        stored
            .filter(|it| it.alias.is_none() && origin(it) == origin(&record))
            .ok_or(OpenError::Unknown)?;
        let change = AuditRecord::change(
            &record.user,
            Some(&record.id),
            "session.resumed",
            serde_json::json!({}),
        );
        self.store
            .reopen_session(record, policies, change)
            .await?
            .then_some(())
            .ok_or(OpenError::StillOpen)
    }

    fn resume_boxed<'a>(
        self: &'a Arc<Self>,
        id: &'a SessionId,
        approver: Arc<dyn Approver>,
    ) -> futures_util::future::BoxFuture<'a, Result<Arc<Session>, OpenError>> {
        self.resume(id, approver).boxed()
    }

    /// Puts a session in memory. If another caller has done that meanwhile, this returns their session.
    fn activate(
        self: &Arc<Self>,
        record: SessionRecord,
        parent: Option<Arc<Session>>,
        (own, revision): (Policies, i64),
        memory: SessionMemory,
        approver: Arc<dyn Approver>,
    ) -> Arc<Session> {
        let mut live = self.live.lock();
        if let Some(session) =
            live.get(&record.id).and_then(Weak::upgrade).filter(|it| !it.has_ended())
        {
            return session;
        }
        let ancestors = parent.iter().flat_map(|parent| &*parent.lineage);
        let new_tree = || Tree::new(Vault::new(self.store.secret(record.id.as_str())));
        let session = Arc::new(Session {
            engine: Arc::clone(self),
            approver,
            lineage: ancestors.chain([&record.id]).cloned().collect(),
            tree: parent.as_ref().map_or_else(new_tree, |parent| Arc::clone(&parent.tree)),
            share: self.instances.share(&record.user),
            record,
            parent,
            memory: memory.into(),
            own_policies: own.into(),
            editing: tokio::sync::Mutex::default(),
            chain: Mutex::new(Arc::new(Chain { generation: u64::MAX, ..Chain::default() })),
            ended: AtomicBool::new(false),
            policies_revision: revision.into(),
        });
        // Sweeping only when the map is full keeps the cost for each session constant.
        if live.len() == live.capacity() {
            live.retain(|_, session| session.strong_count() > 0);
        }
        live.insert(session.id().clone(), Arc::downgrade(&session));
        session
    }
}
