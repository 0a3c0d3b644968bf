//! Entries of the audit trail as callers see them.

use checkrein_model::Event;
use checkrein_store::AuditRecord;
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
    event: Value,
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
    /// How long the chain took.
    micros: u64,
    /// Each policy that ran, in order.
    steps: Vec<Value>,
}

impl From<AuditRecord> for Record {
    fn from(record: AuditRecord) -> Self {
        let change = || record.event["action"].as_str().unwrap_or(&record.phase).into();
        Self {
            summary: Event::from_json(&record.event)
                .map_or_else(|_| change(), |event| event.summary()),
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
