//! What is stored.

use std::sync::Arc;

use checkrein_model::{Decision, Digest, Gauge, Level, SessionId, Timestamp};
use serde::{Deserialize, Serialize};

/// One page of a list.
#[derive(Clone, Debug)]
pub struct Page {
    /// The id of the last item of the page before.
    pub after: Option<String>,
    /// The most items that it holds.
    pub limit: u32,
}

/// The address of one stored value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct StateKey {
    /// The attached policy that alone may read it.
    pub owner: String,
    /// The session, tree or user that shares it.
    pub holder: String,
    /// The owner's name for it.
    pub key: String,
}

/// One stored value.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Stored {
    /// Its content.
    pub bytes: Vec<u8>,
    /// The version of the handler whose form it has, unless it is the host's own.
    pub version: Option<String>,
    /// Whether it holds a masked original, and so must be encrypted.
    pub sealed: bool,
}

/// A change to one stored value.
#[derive(Clone, Debug)]
pub struct Write {
    /// Where.
    pub at: StateKey,
    /// The value, or none for a deletion.
    pub value: Option<Stored>,
}

/// One decision, ready to take effect.
#[derive(Clone, Debug)]
pub struct Commit {
    /// Each value that it read, as it was then.
    pub reads: Vec<(StateKey, Option<Stored>)>,
    /// Its writes, in order.
    pub writes: Vec<Write>,
    /// Its record.
    pub record: Arc<AuditRecord>,
}

impl From<AuditRecord> for Commit {
    /// A commit that reads and writes no state.
    fn from(record: AuditRecord) -> Self {
        Self { reads: Vec::new(), writes: Vec::new(), record: record.into() }
    }
}

/// The record of one decision. An ASK has one, and its outcome another with the same digest.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct AuditRecord {
    /// When the event happened.
    pub at: Timestamp,
    /// The session's id. A change to the server has an empty one, which the API gives as null.
    #[serde(deserialize_with = "empty_if_null")]
    pub session: String,
    /// Whose session it is.
    pub user: String,
    /// The agent's name.
    pub agent: Option<String>,
    /// The kind of event.
    pub phase: String,
    /// The event, as the policies left it.
    pub event: serde_json::Value,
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
    /// The phase of a [change](Self::change).
    pub const CHANGE: &str = "change";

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
        let event = serde_json::json!({"type": Self::CHANGE, "action": action, "data": data});
        Self {
            at: Timestamp::now(),
            session: session.map(ToString::to_string).unwrap_or_default(),
            user: by.into(),
            agent: None,
            phase: Self::CHANGE.into(),
            digest: Digest::of(event.to_string()).to_string(),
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

/// What one policy said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The policy's name.
    pub policy: String,
    /// Its level.
    pub level: Level,
    /// Its handler.
    pub handler: String,
    /// The digest of the handler's component.
    pub module: String,
    /// `abstain`, `allow`, `ask`, `deny` or `error`.
    pub verdict: String,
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

fn empty_if_null<'de, D: serde::Deserializer<'de>>(given: D) -> Result<String, D::Error> {
    Option::deserialize(given).map(Option::unwrap_or_default)
}
