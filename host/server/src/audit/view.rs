//! Entries of the audit trail, and its verification, as callers see them.

use checkrein_model::{Event, Json};
use checkrein_store::{AuditEntry, AuditRecord, Verification};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

/// One decision, or one change.
#[derive(Serialize, JsonSchema)]
pub struct Record {
    at: String,
    /// Null for a change that concerns no session.
    session: Option<String>,
    /// Whose session it is, or who made the change.
    user: String,
    agent: Option<String>,
    /// The event's type, or `change`.
    phase: String,
    /// The event as the policies left it, with masked values as their placeholders.
    event: Json,
    /// The event in one line, or the name of the change.
    summary: String,
    digest: String,
    /// `ALLOW`, `ASK` or `DENY`.
    decision: &'static str,
    /// The policy that decided, if one did.
    policy: Option<String>,
    reason: Option<String>,
    /// Whether a person had approved the action.
    approved: bool,
    /// If that was earlier, for the session: what each such approval covers.
    standing_approvals: Vec<String>,
    /// How long the chain took.
    micros: u64,
    /// Each policy that ran, in order.
    steps: Vec<Value>,
}

impl From<AuditRecord> for Record {
    fn from(record: AuditRecord) -> Self {
        let change = || record.text_at(&["action"]).unwrap_or_else(|| record.phase.clone());
        Self {
            summary: Event::from_json(&record.event)
                .map_or_else(|_| change(), |event| event.summary()),
            standing_approvals: record.standing_approvals(),
            at: record.at.to_string(),
            session: Some(record.session).filter(|session| !session.is_empty()),
            user: record.user,
            agent: record.agent,
            phase: record.phase,
            event: record.event,
            digest: record.digest,
            decision: record.decision.name(),
            policy: record.policy,
            reason: record.reason,
            approved: record.approved,
            micros: record.micros,
            steps: record.steps.iter().map(|step| json!(step)).collect(),
        }
    }
}

/// A stored decision or change.
#[derive(Serialize, JsonSchema)]
pub struct ChainedRecord {
    /// Ids rise in the order of the commits.
    id: i64,
    #[serde(flatten)]
    record: Record,
    /// SHA-256 of the hash before it and of its stored fields.
    hash: String,
}

impl From<AuditEntry> for ChainedRecord {
    fn from(AuditEntry { link, record }: AuditEntry) -> Self {
        Self { id: link.id, record: record.into(), hash: link.hash }
    }
}

/// What a verification found.
#[derive(Serialize, JsonSchema)]
pub struct ChainReport {
    /// Whether every record is as it was stored.
    whole: bool,
    /// How many records were sound, up to any break.
    records: u64,
    /// The last sound record, as `ID:HASH`. Keep it elsewhere, and send it later as `expect`.
    head: String,
    /// The last record that was pruned.
    anchor: Option<String>,
    /// The id of the first record that cannot be trusted, or that is missing.
    broken_at: Option<i64>,
    /// What is wrong with it.
    cause: Option<&'static str>,
}

impl From<Verification> for ChainReport {
    fn from(Verification { records, anchor, head, broken }: Verification) -> Self {
        let (broken_at, cause) = broken.map(|broken| (broken.id, broken.cause)).unzip();
        let anchor = anchor.map(|anchor| anchor.to_string());
        Self { whole: cause.is_none(), records, head: head.to_string(), anchor, broken_at, cause }
    }
}
