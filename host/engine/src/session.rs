//! One governed conversation.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering};

use checkrein_config::Mode;
use checkrein_model::{Action, BindingCap, Event, Phase, Scope, SessionId, SpendCap, Timestamp};
use checkrein_store::{SessionRecord, StoreError};
use parking_lot::Mutex;

use crate::chain::{Chain, Link};
use crate::instances::UserShare;
use crate::snapshot::Snapshot;
use crate::tree::{SessionMemory, Tree};
use crate::{AgentRules, Approver, Engine, EventContext, Policies, Transaction};

/// An open session.
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    pub(crate) approver: Arc<dyn Approver>,
    pub(crate) record: SessionRecord,
    pub(crate) parent: Option<Arc<Session>>,
    /// The root first, and this session last.
    pub(crate) lineage: Arc<[SessionId]>,
    pub(crate) tree: Arc<Tree>,
    pub(crate) memory: Mutex<SessionMemory>,
    pub(crate) share: Arc<UserShare>,
    /// The session level. It changes only inside [`Engine::change`].
    pub(crate) own_policies: Mutex<Policies>,
    pub(crate) editing: tokio::sync::Mutex<()>,
    pub(crate) chain: Mutex<Arc<Chain>>,
    pub(crate) ended: AtomicBool,
    /// The store's revision of `own_policies` and `ended`.
    pub(crate) policies_revision: AtomicI64,
}

impl Session {
    /// The session's id.
    pub fn id(&self) -> &SessionId {
        &self.record.id
    }

    /// The session as it was opened.
    pub fn record(&self) -> &SessionRecord {
        &self.record
    }

    /// The engine that it runs in.
    pub fn engine(&self) -> &Arc<Engine> {
        &self.engine
    }

    /// The team that it is billed to now.
    pub fn team(&self) -> Option<Arc<str>> {
        self.chain().team.clone()
    }

    /// What holds for its agent.
    pub fn agent_rules(&self) -> Arc<AgentRules> {
        Arc::clone(&self.chain().agent)
    }

    /// The names of the policies in force, in the order that they run.
    pub fn policy_names(&self) -> Vec<String> {
        self.chain().links.iter().map(|link| link.policy.name.clone()).collect()
    }

    /// Whether a policy could refuse or change events of this phase.
    pub fn wants(&self, phase: Phase) -> bool {
        let enforces = |link: &Link| link.policy.mode == Mode::Enforce && link.policy.wants(phase);
        self.chain().links.iter().any(enforces)
    }

    /// Whether a policy is sent events of this phase, if only in shadow mode.
    pub fn hears(&self, phase: Phase) -> bool {
        self.chain().links.iter().any(|link| link.policy.wants(phase))
    }

    /// An event's tool call, normalised.
    pub fn action(&self, event: &Event) -> Option<Action> {
        self.chain().agent.action(event, self.record.workspace.as_deref())
    }

    /// Whether a prompt that comes with an agent key counts as the user's.
    pub fn trusts_hook_prompts(&self) -> bool {
        self.chain().agent.trust_hook_prompts
    }

    /// A value that the session's first policy has stored, for its author to look at.
    pub async fn stored(
        self: &Arc<Self>,
        event_context: &EventContext,
        scope: Scope,
        key: &str,
    ) -> Result<Option<Vec<u8>>, StoreError> {
        let transaction = Transaction::new(self);
        transaction.enter().await?;
        let snapshot = Snapshot::new(&transaction, event_context, &Arc::default());
        let Some(link) = snapshot.chain.links.first() else { return Ok(None) };
        snapshot.read(snapshot.policy_key(&link.owner, link.team.as_ref(), scope, key)).await
    }

    /// The present, by its store's clock.
    pub fn now(&self) -> Timestamp {
        self.engine.store.clock().now()
    }

    /// Whether it has been ended.
    pub fn has_ended(&self) -> bool {
        self.ended.load(Ordering::Acquire)
    }

    pub(crate) fn note_end(&self) {
        self.ended.store(true, Ordering::Release);
    }

    /// The policies in force now.
    pub(crate) fn chain(&self) -> Arc<Chain> {
        let mut chain = self.chain.lock();
        if chain.generation != self.engine.generation() {
            *chain = self.engine.with_rules_locked(|rules| Chain::build(self, rules)).into();
        }
        Arc::clone(&chain)
    }

    /// The session that attached a link's policy, or this one if it is of another level. A chain's
    /// first tiers are those of the lineage, one for each session.
    pub(crate) fn attaching_session(&self, link: &Link) -> &SessionId {
        self.lineage.get(link.tier).unwrap_or(self.id())
    }

    pub(crate) fn bind(&self, link: &Link, cap: &SpendCap) -> BindingCap {
        let attached_to = self.attaching_session(link).clone();
        BindingCap { cap: cap.clone(), policy: link.policy.identity(), attached_to }
    }

    /// This session first, and the root last.
    pub(crate) fn self_and_ancestors(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |session| session.parent.as_deref())
    }

    pub(crate) fn root(&self) -> &SessionId {
        self.lineage.first().unwrap_or(self.id())
    }
}
