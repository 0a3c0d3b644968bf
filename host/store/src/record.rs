//! What is stored.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use checkrein_model::{Decision, Digest, Gauge, Json, Level, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{RecordKind, StepVerdict};

/// One page of a list.
#[derive(Clone, Debug)]
pub struct Page {
    /// The id of the last item of the page before.
    pub after: Option<String>,
    /// The most items that it holds.
    pub limit: u32,
}

/// The record of one decision. An ASK has one, and its outcome another with the same digest.
#[derive(Clone, Debug, PartialEq)]
pub struct AuditRecord {
    /// When the event happened.
    pub at: Timestamp,
    /// The session's id. A change to the server has an empty one, which the API gives as null.
    pub session: String,
    /// Whose session it is.
    pub user: String,
    /// The team that it was billed to, or that a change is to.
    pub team: Option<String>,
    /// The agent's name.
    pub agent: Option<String>,
    /// The kind of event.
    pub phase: RecordKind,
    /// The event, as the policies left it.
    pub event: Json,
    /// The event's digest.
    pub digest: String,
    /// The decision.
    pub decision: Decision,
    /// The policy that decided, if one did.
    pub policy: Option<String>,
    /// Why.
    pub reason: Option<String>,
    /// Whether a person had approved the action.
    pub approved: bool,
    /// How long the chain took.
    pub micros: u64,
    /// Each policy that ran, in order.
    pub steps: Vec<Step>,
}

impl AuditRecord {
    /// The action of the change that ends a session.
    pub const SESSION_ENDED: &str = "session.ended";

    /// The text under these keys of its event, if there is any.
    pub fn text_at(&self, keys: &[&str]) -> Option<String> {
        self.event.node().at(keys)?.string()
    }

    /// The number under these keys of its event, if there is one.
    pub fn number_at<T: std::str::FromStr>(&self, keys: &[&str]) -> Option<T> {
        self.event.node().at(keys)?.raw().parse().ok()
    }

    /// What the approvals for the session that answered its questions cover.
    pub fn standing_approvals(&self) -> Vec<String> {
        let scopes = self.steps.iter().filter_map(|step| step.standing_approval.clone());
        Vec::from_iter(std::collections::BTreeSet::from_iter(scopes))
    }

    /// The record of a change that `by` made to the rules, the tokens or a session. `action` names
    /// it, as `policy.added` does.
    pub fn change(
        by: &str,
        session: Option<&SessionId>,
        action: &str,
        data: serde_json::Value,
    ) -> Self {
        let event = Json::from(
            serde_json::json!({"type": RecordKind::Change, "action": action, "data": data}),
        );
        Self {
            at: Timestamp::now(),
            session: session.map(ToString::to_string).unwrap_or_default(),
            user: by.into(),
            team: None,
            agent: None,
            phase: RecordKind::Change,
            digest: Digest::of(event.as_str()).to_string(),
            event,
            decision: Decision::Allow,
            policy: None,
            reason: None,
            approved: false,
            micros: 0,
            steps: Vec::new(),
        }
    }
}

/// The attached policy that a step is of. It is stored once, however many steps name it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct StepSource {
    /// The policy's name.
    pub policy: String,
    /// Its level.
    pub level: Level,
    /// Its handler.
    pub handler: String,
    /// The digest of the handler's component.
    pub module: String,
    /// The id of its record, if it has one. It outlasts a change of its name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub policy_id: Option<String>,
    /// Tells its parameters from those that it had at another time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    #[serde(skip)]
    id: OnceLock<String>,
}

impl StepSource {
    /// A policy with this name, level, handler and component.
    pub fn new(policy: &str, level: Level, handler: &str, module: String) -> Arc<Self> {
        Arc::new(Self {
            policy: policy.into(),
            level,
            handler: handler.into(),
            module,
            policy_id: None,
            revision: None,
            id: OnceLock::new(),
        })
    }

    /// The same, with these parameters.
    pub fn with_params(&self, params: &str) -> Arc<Self> {
        let revision = Some(Digest::of(params).hex()[..8].into());
        Arc::new(Self { revision, id: OnceLock::new(), ..self.clone() })
    }

    /// The same, from the record with this id.
    pub fn of_record(&self, id: &str) -> Arc<Self> {
        Arc::new(Self { policy_id: Some(id.into()), id: OnceLock::new(), ..self.clone() })
    }

    /// Whether both are of one entry, which may have been renamed or changed between them.
    pub fn is_same_entry(&self, other: &Self) -> bool {
        match (&self.policy_id, &other.policy_id) {
            (Some(own), Some(others)) => own == others,
            _ => {
                (self.level, &self.policy, &self.handler)
                    == (other.level, &other.policy, &other.handler)
            }
        }
    }

    pub(crate) fn id(&self) -> &str {
        self.id.get_or_init(|| Self::id_of(Json::of(self).as_str()))
    }

    /// The id is made from the stored text, so the chain's hashes cover that text too.
    pub(crate) fn id_of(text: &str) -> String {
        Digest::of(text).hex()[..32].into()
    }
}

impl PartialEq for StepSource {
    fn eq(&self, other: &Self) -> bool {
        self.id() == other.id()
    }
}

impl Deref for Step {
    type Target = StepSource;

    fn deref(&self) -> &StepSource {
        &self.source
    }
}

/// What one policy said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// Which policy.
    #[serde(flatten)]
    pub source: Arc<StepSource>,
    /// `abstain`, `allow`, `ask`, `deny` or `error`.
    pub verdict: StepVerdict,
    /// The reason, or the cause of the error.
    pub reason: Option<String>,
    /// Each request that it made of a model or a server, with the answer.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<serde_json::Value>,
    /// The figures that it reported.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gauges: Vec<Gauge>,
    /// If an earlier approval for the session answered its question: what that approval covers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub standing_approval: Option<String>,
    /// Whether the verdict was only recorded.
    pub shadow: bool,
    /// How long the policy took.
    pub micros: u64,
}
