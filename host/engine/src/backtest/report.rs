//! Decisions that would change, grouped.

use std::collections::{BTreeMap, HashSet};

use checkrein_model::{Decision, Event, Json, Timestamp};
use checkrein_store::AuditRecord;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What would have been decided otherwise.
#[derive(Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct Report {
    /// How many sessions had a decision.
    pub sessions: usize,
    /// How many decisions were compared.
    pub decisions: u64,
    /// How many more could not be, since the record lacks what they would depend on.
    pub not_comparable: u64,
    /// How many events each policy on trial judged.
    pub judged: BTreeMap<String, u64>,
    /// The most frequent first.
    pub changes: Vec<Change>,
}

/// The decisions that one policy would change in one way.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Change {
    /// The policy that would object, or that no longer would.
    pub policy: String,
    /// The recorded decision.
    #[schemars(with = "String")]
    pub from: Decision,
    /// The new one.
    #[schemars(with = "String")]
    pub to: Decision,
    /// How many there are.
    pub count: u64,
    /// The first few.
    pub examples: Vec<Example>,
}

/// One decision that would change.
#[derive(Debug, Deserialize, Serialize, JsonSchema)]
pub struct Example {
    /// Its session's id.
    pub session: String,
    /// When it was made.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The recorded event.
    pub event: Json,
    /// The event in one line.
    pub summary: String,
    /// The policy's reason: the new one if it is stricter, and otherwise the old one.
    pub reason: String,
}

/// Builds a report, record by record.
pub(super) struct Tally {
    pub report: Report,
    sessions: HashSet<String>,
    most_examples: usize,
}

impl Tally {
    pub fn new(most_examples: usize) -> Self {
        Self { report: Report::default(), sessions: HashSet::new(), most_examples }
    }

    pub fn compared(&mut self, record: &AuditRecord) {
        self.report.decisions += 1;
        self.sessions.insert(record.session.clone());
    }

    pub fn judged_by(&mut self, policy: &str) {
        *self.report.judged.entry(policy.into()).or_default() += 1;
    }

    pub fn changed(&mut self, record: &AuditRecord, to: Decision, policy: &str, reason: &str) {
        let (changes, from) = (&mut self.report.changes, super::recorded_decision(record));
        let known =
            changes.iter().position(|it| (&*it.policy, it.from, it.to) == (policy, from, to));
        let at = known.unwrap_or_else(|| {
            changes.push(Change {
                policy: policy.into(),
                from,
                to,
                count: 0,
                examples: Vec::new(),
            });
            changes.len() - 1
        });
        let change = &mut changes[at];
        change.count += 1;
        if change.examples.len() < self.most_examples {
            let AuditRecord { session, at, event, .. } = record.clone();
            let summary = Event::from_json(&event).map(|it| it.summary()).unwrap_or_default();
            change.examples.push(Example { session, at, event, summary, reason: reason.into() });
        }
    }

    pub fn finish(mut self) -> Report {
        self.report.changes.sort_by_key(|change| std::cmp::Reverse(change.count));
        Report { sessions: self.sessions.len(), ..self.report }
    }
}
