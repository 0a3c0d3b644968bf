//! What policies in shadow mode would have done, read from the steps that they left.

use std::collections::{BTreeMap, HashMap};

use checkrein_model::Decision;
use checkrein_store::{AuditRecord, Step, StepVerdict};

use super::report::Tally;
use super::{OpenQuestions, Report, recorded_decision};
use crate::pass::failure_reason;

/// Takes a trail's records in order, and reports on its shadow policies.
pub struct ShadowReporter {
    questions: OpenQuestions,
    tally: Tally,
    names: HashMap<String, String>,
}

impl ShadowReporter {
    /// Each change will have at most this many examples. `names` has today's name for each policy's id.
    pub fn new(examples: usize, names: HashMap<String, String>) -> Self {
        Self { questions: OpenQuestions::default(), tally: Tally::new(examples), names }
    }

    /// Takes the next record.
    pub fn take(&mut self, record: &AuditRecord) {
        // If a policy judged two versions of an event, its last verdict counts.
        let shadows = record.steps.iter().filter(|step| step.shadow);
        let renamed = |step: &Step| self.names.get(step.policy_id.as_ref()?);
        let last: BTreeMap<&String, &Step> =
            shadows.map(|step| (renamed(step).unwrap_or(&step.policy), step)).collect();
        if self.questions.is_outcome(record) || last.is_empty() {
            return;
        }
        self.tally.compared(record);
        for (policy, step) in last {
            self.tally.judged_by(policy);
            let reason = step.reason.clone().unwrap_or_default();
            let (decision, reason) = match step.verdict {
                StepVerdict::Ask => (Decision::Ask, reason),
                StepVerdict::Deny => (Decision::Deny, reason),
                StepVerdict::Error => (Decision::Deny, failure_reason(&reason)),
                _ => continue,
            };
            if decision > recorded_decision(record) {
                self.tally.changed(record, decision, policy, &reason);
            }
        }
    }

    /// What they would have changed.
    pub fn finish(self) -> Report {
        self.tally.finish()
    }
}
