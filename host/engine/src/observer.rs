//! Watching what an engine does, with no say in it.

use checkrein_model::{FinalDecision, Timestamp, TraceParent, Usage};
use checkrein_store::AuditRecord;

use crate::{PeriodCap, Session};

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

/// One request to a provider, for those who count them.
#[derive(Clone, Debug, Default)]
pub struct ModelCall {
    /// The provider's id.
    pub provider: String,
    /// Its kind, as OpenTelemetry names it.
    pub vendor: Option<&'static str>,
    /// The model's name, which a client may have made up.
    pub model: String,
    /// Whether the catalog has a price for the model.
    pub priced: bool,
    /// Whether it repeats a request that failed.
    pub retry: bool,
    /// Whether the provider refused it, or could not be reached.
    pub failed: bool,
    /// What it was charged.
    pub usage: Usage,
    /// When it was sent.
    pub began: Timestamp,
    /// The span of the agent's request.
    pub trace: Option<TraceParent>,
}

impl Session {
    /// Tells the observer of a request that has ended.
    pub fn report(&self, call: &ModelCall) {
        self.engine.observer().called(self, call);
    }
}
