//! One governed conversation.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::config::{AgentSettings, Labels, Mode};
use checkrein_model::{BindingCap, Digest, Phase, SessionId, SpendCap, Timestamp, ToolMap, Vault};
use checkrein_store::{SessionRecord, StoreError};

use crate::chain::{Link, Tier, Tiers};
use crate::{Engine, Overseer, Policies};

const MAX_DEPTH: usize = 64;
const DEFAULT_ASK_TIMEOUT: Duration = Duration::from_secs(86_400);

/// What a new session is to be.
#[derive(Clone, Default)]
pub struct SessionSpec {
    /// Its parent, whose policies it obeys and whose budgets it spends from.
    pub parent: Option<Arc<Session>>,
    /// Whose it is. A child always belongs to its parent's user.
    pub user: String,
    /// The agent's name.
    pub agent: Option<String>,
    /// The folder that the agent works in.
    pub workspace: Option<String>,
    /// The agent's tools.
    pub tools: ToolMap,
    /// The session level.
    pub session_policies: Policies,
    /// The agent level.
    pub agent_policies: Policies,
    /// The agent's labels. The server's declarations win over them.
    pub labels: Labels,
    /// How long a question waits, unless its policy says otherwise.
    pub ask_timeout: Option<Duration>,
}

impl SessionSpec {
    /// A spec with an agent's labels and its wait for answers.
    pub fn for_agent(settings: &AgentSettings) -> Self {
        let ask_timeout = settings.ask_timeout.map(Duration::from_secs);
        Self { labels: settings.labels.clone(), ask_timeout, ..Self::default() }
    }
}

/// Why a session could not be opened.
#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    /// The chain of parents is too long.
    #[error("a session can have at most {MAX_DEPTH} ancestors")]
    TooDeep,
    /// It could not be recorded.
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// An open session.
pub struct Session {
    pub(crate) engine: Arc<Engine>,
    pub(crate) overseer: Arc<dyn Overseer>,
    pub(crate) record: SessionRecord,
    /// The root first, and this session last.
    pub(crate) lineage: Vec<SessionId>,
    pub(crate) links: Vec<Link>,
    pub(crate) tools: ToolMap,
    pub(crate) labels: Labels,
    pub(crate) ask_timeout: Duration,
    /// The sessions of a tree take turns, since they share state. Nobody waits for a person with
    /// it held.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
    pub(crate) vault: Arc<Vault>,
    tiers: Tiers,
}

impl Engine {
    /// Opens a session whose questions go to `overseer`.
    pub async fn open(
        self: &Arc<Self>,
        spec: SessionSpec,
        overseer: Arc<dyn Overseer>,
    ) -> Result<Arc<Session>, OpenError> {
        let (id, parent) = (SessionId::random(), spec.parent.as_deref());
        let mut lineage = parent.map(|parent| parent.lineage.clone()).unwrap_or_default();
        if lineage.len() > MAX_DEPTH {
            return Err(OpenError::TooDeep);
        }
        lineage.push(id.clone());

        let tiers = parent.map(|parent| parent.tiers.clone()).unwrap_or_default().extended(
            Tier { attached_by: id.to_string(), policies: spec.session_policies },
            Tier {
                attached_by: spec.agent.clone().unwrap_or_default(),
                policies: spec.agent_policies,
            },
        );
        let mut labels = spec.labels;
        labels.extend(parent.map_or(&self.labels, |parent| &parent.labels).clone());
        let record = SessionRecord {
            id,
            parent: parent.map(|parent| parent.id().clone()),
            user: parent.map_or(spec.user, |parent| parent.record.user.clone()),
            agent: spec.agent,
            workspace: spec.workspace,
            at: Timestamp::now(),
        };
        self.store.create_session(record.clone()).await?;
        let own_vault = || Arc::new(Vault::new(self.store.secret(record.id.as_str())));
        Ok(Arc::new(Session {
            vault: parent.map_or_else(own_vault, |parent| Arc::clone(&parent.vault)),
            engine: Arc::clone(self),
            overseer,
            record,
            lineage,
            links: tiers.links(&self.server),
            tools: spec.tools,
            labels,
            ask_timeout: spec.ask_timeout.unwrap_or(DEFAULT_ASK_TIMEOUT),
            turn: parent.map(|parent| Arc::clone(&parent.turn)).unwrap_or_default(),
            tiers,
        }))
    }
}

impl Session {
    /// The session's id.
    pub fn id(&self) -> &SessionId {
        &self.record.id
    }

    /// Whether a policy could refuse or change events of this phase.
    pub fn wants(&self, phase: Phase) -> bool {
        self.links.iter().any(|link| link.policy.mode == Mode::Enforce && link.policy.wants(phase))
    }

    /// What was remembered under a key.
    pub async fn recall(&self, key: Digest) -> Result<Option<String>, StoreError> {
        self.engine.store.recall(self.id().clone(), key).await
    }

    /// Remembers text for as long as the session is stored. No policy can read it.
    pub async fn remember(&self, key: Digest, value: String) -> Result<(), StoreError> {
        self.engine.store.remember(self.id().clone(), key, value).await
    }

    /// The tiers of the session level come first, one for each session of the lineage.
    pub(crate) fn attacher(&self, link: &Link) -> &SessionId {
        self.lineage.get(link.tier).unwrap_or(self.id())
    }

    pub(crate) fn bind(&self, link: &Link, cap: &SpendCap) -> BindingCap {
        let attached_to = self.attacher(link).clone();
        BindingCap { cap: cap.clone(), policy: link.policy.identity(), attached_to }
    }

    pub(crate) fn root(&self) -> &SessionId {
        self.lineage.first().unwrap_or(self.id())
    }
}
