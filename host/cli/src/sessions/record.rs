//! An audit record as a server gives it.

use std::borrow::Cow;

use checkrein_engine::{AuditRecord, distinct};
use checkrein_model::{Decision, Event, Json, Level, Objection, Phase, Timestamp};
use serde::Deserialize;

pub const AUDIT: &str = "/v1/audit";

#[derive(Deserialize)]
pub struct Record {
    pub at: Timestamp,
    phase: String,
    event: Json,
    digest: String,
    pub decision: Decision,
    policy: Option<String>,
    reason: Option<String>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct Step {
    policy: String,
    level: Level,
    verdict: String,
    reason: Option<String>,
    shadow: bool,
}

impl Record {
    /// The event that was decided, unless this is the record of a change.
    pub fn event(&self) -> Option<Event> {
        Event::from_json(&self.event).ok()
    }

    /// The name of the change, if this is the record of one.
    pub fn change(&self) -> Option<Cow<'_, str>> {
        self.event.node().field("action")?.text().filter(|_| self.phase == AuditRecord::CHANGE)
    }

    /// What tells it from nearly every other record of its session.
    pub fn mark(&self) -> (i64, String) {
        (self.at.as_millisecond(), format!("{}{}", self.decision.name(), self.digest))
    }

    /// Whether it is more than the routine allowing of a message.
    pub fn is_notable(&self) -> bool {
        let is_call = self.phase == Phase::ToolCall.name();
        is_call || self.decision != Decision::Allow || self.change().is_some()
    }

    pub fn headline(&self) -> String {
        match self.event() {
            Some(event) => event.summary(),
            None => self.change().map_or_else(|| self.phase.clone(), Into::into),
        }
    }

    /// Each ask of an ASK, or the cause of a DENY.
    pub fn objections(&self) -> Vec<Objection> {
        match self.decision {
            Decision::Allow => Vec::new(),
            Decision::Ask => {
                let asks = self.steps.iter().filter(|step| step.verdict == "ask" && !step.shadow);
                let ask = |step: &Step| Objection {
                    policy: Some((step.policy.clone(), step.level)),
                    reason: step.reason.clone().unwrap_or_default(),
                };
                distinct(&asks.map(ask).collect::<Vec<_>>())
            }
            // A refused question has no steps, and so no level. Only the name is shown.
            Decision::Deny => vec![Objection {
                policy: self.policy.clone().map(|name| (name, Level::Server)),
                reason: self.reason.clone().unwrap_or_default(),
            }],
        }
    }
}
