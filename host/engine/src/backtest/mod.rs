//! What other rules would have made of recorded decisions.

mod replay;
mod report;
mod shadow;

use std::collections::HashSet;

use checkrein_model::Decision;
use checkrein_store::AuditRecord;

pub use replay::{Candidate, Replay};
pub use report::{Change, Example, Report};
pub use shadow::ShadowReporter;

/// The questions of a trail that have not yet had their outcome, by session and digest.
#[derive(Default)]
pub struct OpenQuestions(HashSet<(String, String)>);

impl OpenQuestions {
    /// Whether a record is the outcome of an earlier ASK, and so no new action. It must be given
    /// every record, in order.
    pub fn is_outcome(&mut self, record: &AuditRecord) -> bool {
        let key = (record.session.clone(), record.digest.clone());
        let is_outcome = (record.approved || record.steps.is_empty()) && self.0.remove(&key);
        if record.decision == Decision::Ask {
            self.0.insert(key);
        }
        is_outcome
    }
}

/// What the policies decided in a record. An ALLOW that rests on a person's approval counts as ASK.
fn recorded_decision(record: &AuditRecord) -> Decision {
    match record.decision {
        Decision::Allow if record.approved => Decision::Ask,
        decision => decision,
    }
}
