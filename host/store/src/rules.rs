//! Policies that were attached while the host was running.

use std::collections::BTreeMap;

use checkrein_model::{SessionId, Timestamp, random_hex};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{AuditRecord, Result, StateOwner};

/// Something that a process keeps in memory, and whose changes the store counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// The server's policies, uploads and settings.
    Rules,
    /// A session's policies, and whether it has ended.
    Session(SessionId),
    /// A holder's values. A tree's revision also counts the changes to its sessions' values, memos
    /// and calls, and to its masked values.
    State(StateOwner),
}

impl Subject {
    /// Its name in the store.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Rules => "rules".into(),
            Self::Session(id) => ["session:", id.as_str()].concat(),
            Self::State(holder) => {
                let [kind, name] = holder.name_parts();
                ["state:", kind, name].concat()
            }
        }
    }
}

/// What goes with a change to some rules. The change fails if they are no longer as they were seen.
#[derive(Clone, Debug)]
pub struct RuleChange {
    /// The revision that it was built on.
    pub seen: i64,
    /// Its record, which is added to the audit trail in the same step.
    pub change: AuditRecord,
}

/// One attached policy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PolicyRecord {
    /// Its id, which also names its state.
    pub id: String,
    /// Its name, which no other policy of its level has.
    pub name: String,
    /// Its entry, as a configuration file would hold it.
    pub entry: Value,
    /// Whether it runs.
    pub enabled: bool,
    /// Who attached it.
    pub created_by: String,
    /// Whether only an admin may change it.
    pub locked: bool,
    /// When it was attached.
    pub at: Timestamp,
    /// When it was last changed.
    pub updated: Option<Timestamp>,
}

impl PolicyRecord {
    /// An enabled policy that `by` attaches now.
    pub fn new(name: &str, entry: Value, by: &str) -> Self {
        Self {
            id: random_hex::<16>(),
            name: name.into(),
            entry,
            enabled: true,
            created_by: by.into(),
            locked: false,
            at: crate::now(),
            updated: None,
        }
    }
}

/// The part of a [`Store`](crate::Store) that keeps attached policies. A `session` of none means the
/// server level.
#[async_trait::async_trait]
pub trait RuleStore: Send + Sync {
    /// One level's policies, in order.
    async fn policies(&self, session: Option<SessionId>) -> Result<Vec<PolicyRecord>>;

    /// Replaces them.
    async fn set_policies(
        &self,
        session: Option<SessionId>,
        policies: Vec<PolicyRecord>,
        rule_change: RuleChange,
    ) -> Result<()>;

    /// Each distinct entry of the open sessions, with one session that has it.
    async fn session_policies(&self) -> Result<Vec<(SessionId, PolicyRecord)>>;

    /// The settings that were changed while a host ran, by name.
    async fn settings(&self) -> Result<BTreeMap<String, Value>>;

    /// Replaces one, or removes it.
    async fn set_setting(
        &self,
        name: String,
        value: Option<Value>,
        rule_change: RuleChange,
    ) -> Result<()>;
}
