//! Watching what an engine does, with no say in it.

use checkrein_model::{FinalDecision, TraceParent};
use checkrein_store::AuditRecord;

use crate::{ModelCall, PeriodCap, Session};

/// Is told what all of an engine's sessions decide and spend.
pub trait Observer: Send + Sync {
    /// Whether it wants [`Self::decided`] to be called, for which each decision must be copied and concealed.
    fn wants_decisions(&self) -> bool {
        false
    }

    /// A final decision has been committed.
    fn decided(&self, _decided: &FinalDecision) {}

    /// A decision has added this record to the audit trail, for a caller who may be in a trace.
    fn recorded(&self, _record: &AuditRecord, _trace: Option<TraceParent>) {}

    /// A request to a provider has ended.
    fn called(&self, _session: &Session, _call: &ModelCall) {}

    /// A request under this cap is about to be charged.
    fn charging(&self, _cap: &PeriodCap) {}
}

/// Stands in until an engine is given an observer.
pub(crate) struct Unobserved;

impl Observer for Unobserved {}
