//! Watching what an engine does, with no say in it.

use checkrein_model::FinalDecision;
use checkrein_store::AuditRecord;

use crate::ModelCall;

/// Is told what all of an engine's sessions decide and spend.
pub trait Observer: Send + Sync {
    /// Whether it wants [`Self::decided`] to be called, for which each decision must be copied and concealed.
    fn wants_decisions(&self) -> bool {
        false
    }

    /// A final decision has been committed.
    fn decided(&self, _decided: &FinalDecision) {}

    /// A decision has added this record to the audit trail.
    fn recorded(&self, _record: &AuditRecord) {}

    /// A request to a provider has ended.
    fn called(&self, _call: &ModelCall) {}
}

/// Stands in until an engine is given an observer.
pub(crate) struct Unobserved;

impl Observer for Unobserved {}
