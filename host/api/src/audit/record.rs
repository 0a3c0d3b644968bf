//! Entries of the audit trail, and its verification, as callers see them.

use std::borrow::Cow;

use checkrein_engine::distinct;
use checkrein_model::{Decision, Event, Json, Level, Objection, Phase, Timestamp};
use checkrein_store::{
    ApprovalStatus, AuditEntry, AuditRecord, RecordKind, Step, StepVerdict, Verification,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The change that a person's answer to a question is recorded as.
pub const APPROVAL_ANSWERED: &str = "approval.answered";
/// The change that says whether an approved action went ahead.
pub const APPROVAL_CONCLUDED: &str = "approval.concluded";

/// One decision, or one change.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Record {
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Null for a change that concerns no session.
    pub session: Option<String>,
    /// Whose session it is, or who made the change.
    pub user: String,
    /// The team that it was billed to, or that a change is to.
    pub team: Option<String>,
    pub agent: Option<String>,
    /// The event's type, or `change`.
    #[schemars(with = "String")]
    pub phase: RecordKind,
    /// The event as the policies left it, with masked values as their placeholders.
    pub event: Json,
    /// The event in one line, or the name of the change.
    pub summary: String,
    pub digest: String,
    /// `ALLOW`, `ASK` or `DENY`.
    #[schemars(with = "String")]
    pub decision: Decision,
    /// The policy that decided, if one did.
    pub policy: Option<String>,
    pub reason: Option<String>,
    /// Whether a person had approved the action.
    pub approved: bool,
    /// If that was earlier, for the session: what each such approval covers.
    #[serde(default)]
    pub standing_approvals: Vec<String>,
    /// How long the chain took.
    pub micros: u64,
    /// Each policy that ran, in order.
    #[schemars(with = "Vec<Value>")]
    pub steps: Vec<Step>,
}

impl From<AuditRecord> for Record {
    fn from(record: AuditRecord) -> Self {
        let change = || record.text_at(&["action"]).unwrap_or_else(|| record.phase.name().into());
        Self {
            summary: Event::from_json(&record.event)
                .map_or_else(|_| change(), |event| event.summary()),
            standing_approvals: record.standing_approvals(),
            at: record.at,
            session: Some(record.session).filter(|session| !session.is_empty()),
            user: record.user,
            team: record.team,
            agent: record.agent,
            phase: record.phase,
            event: record.event,
            digest: record.digest,
            decision: record.decision,
            policy: record.policy,
            reason: record.reason,
            approved: record.approved,
            micros: record.micros,
            steps: record.steps,
        }
    }
}

impl From<Record> for AuditRecord {
    fn from(record: Record) -> Self {
        let Record {
            at,
            session,
            user,
            team,
            agent,
            phase,
            event,
            digest,
            decision,
            policy,
            reason,
            approved,
            micros,
            steps,
            ..
        } = record;
        let session = session.unwrap_or_default();
        Self {
            at,
            session,
            user,
            team,
            agent,
            phase,
            event,
            digest,
            decision,
            policy,
            reason,
            approved,
            micros,
            steps,
        }
    }
}

impl Record {
    /// The event that was decided, unless this is the record of a change.
    pub fn event(&self) -> Option<Event> {
        Event::from_json(&self.event).ok()
    }

    /// The name of the change, if this is the record of one.
    pub fn change(&self) -> Option<Cow<'_, str>> {
        self.event.node().field("action")?.text().filter(|_| self.phase == RecordKind::Change)
    }

    /// What came of it, in one word. A change is no decision, so it has a word of its own.
    pub fn outcome(&self) -> &'static str {
        let status = self.event.node().at(&["data", "status"]);
        match (self.change().as_deref(), status.and_then(|it| serde_json::from_str(it.raw()).ok()))
        {
            (None, _) => self.decision.name(),
            (Some(APPROVAL_ANSWERED), Some(ApprovalStatus::Accepted)) => "APPROVE",
            (Some(APPROVAL_ANSWERED), _) => "DECLINE",
            (Some(APPROVAL_CONCLUDED), _) => self.decision.name(),
            _ => "CHANGE",
        }
    }

    /// What tells it from nearly every other record of its session.
    pub fn fingerprint(&self) -> (i64, String) {
        (self.at.as_millisecond(), format!("{}{}", self.decision.name(), self.digest))
    }

    /// Whether it is more than the routine allowing of a message.
    pub fn is_notable(&self) -> bool {
        let is_call = self.phase == RecordKind::Event(Phase::ToolCall);
        is_call || self.decision != Decision::Allow || self.change().is_some()
    }

    /// Each ask of an ASK, or the cause of a DENY.
    pub fn objections(&self) -> Vec<Objection> {
        match self.decision {
            Decision::Allow => Vec::new(),
            Decision::Ask => {
                let asks = self
                    .steps
                    .iter()
                    .filter(|step| step.verdict == StepVerdict::Ask && !step.shadow);
                let ask = |step: &Step| Objection {
                    policy: Some((step.policy.clone(), step.level)),
                    reason: step.reason.clone().unwrap_or_default(),
                };
                distinct(&asks.map(ask).collect::<Vec<_>>())
            }
            // The record of a refused question has no steps, and so no level. Only the name is shown.
            Decision::Deny => vec![Objection {
                policy: self.policy.clone().map(|name| (name, Level::Server)),
                reason: self.reason.clone().unwrap_or_default(),
            }],
        }
    }
}

/// A stored decision or change.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChainedRecord {
    /// Ids rise in the order of the commits.
    pub id: i64,
    #[serde(flatten)]
    pub record: Record,
    /// SHA-256 of the hash before it and of its stored fields.
    pub hash: String,
}

impl From<AuditEntry> for ChainedRecord {
    fn from(AuditEntry { link, record }: AuditEntry) -> Self {
        Self { id: link.id, record: record.into(), hash: link.hash }
    }
}

/// What a verification found.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ChainReport {
    /// Whether every record is as it was stored.
    pub whole: bool,
    /// How many records were sound, up to any break.
    records: u64,
    /// The last sound record, as `ID:HASH`. Keep it elsewhere, and send it later as `expect`.
    head: String,
    /// The last record that was pruned.
    anchor: Option<String>,
    /// The id of the first record that cannot be trusted, or that is missing.
    broken_at: Option<i64>,
    /// What is wrong with it.
    cause: Option<String>,
}

impl ChainReport {
    /// What was found, for a person.
    pub fn in_words(&self) -> String {
        let Self { records, head, anchor, broken_at, cause, .. } = self;
        let last_pruned = anchor.as_ref().and_then(|anchor| anchor.split(':').next());
        let pruned =
            last_pruned.map(|id| format!(", after those pruned up to {id}")).unwrap_or_default();
        checkrein_model::escape_block(&match broken_at.zip(cause.as_ref()) {
            None if *records == 0 && anchor.is_none() => {
                "The trail is empty: it has no records.".into()
            }
            None => format!("The trail is whole: {records} records{pruned}.\nHead: {head}"),
            Some((id, cause)) => {
                format!(
                    "The trail breaks at record {id}: {cause}.\nSound before it: {records} records{pruned}."
                )
            }
        })
    }
}

impl From<Verification> for ChainReport {
    fn from(Verification { records, anchor, head, broken }: Verification) -> Self {
        let (broken_at, cause) = broken.map(|broken| (broken.id, broken.cause.to_owned())).unzip();
        let anchor = anchor.map(|anchor| anchor.to_string());
        Self { whole: cause.is_none(), records, head: head.to_string(), anchor, broken_at, cause }
    }
}
