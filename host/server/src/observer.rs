//! Passes what the engine does on to the metrics, the log, the listeners, the alerts and the export.

use std::sync::Arc;

use checkrein_engine::{AuditRecord, ModelCall, Observer, PeriodCap, Session};
use checkrein_model::TraceParent;

use crate::alerts::ChargedCaps;
use crate::export::SpanQueue;
use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::request_log;

pub struct ServerObserver {
    pub metrics: Arc<Metrics>,
    pub notices: Notices,
    pub spans: Arc<SpanQueue>,
    pub charged: Arc<ChargedCaps>,
}

impl Observer for ServerObserver {
    fn recorded(&self, record: &AuditRecord, trace: Option<TraceParent>) {
        self.metrics.decided(record);
        request_log::log_denial(record);
        self.notices.post_decision(record);
        self.spans.add_decision(record, trace);
    }

    fn called(&self, session: &Session, call: &ModelCall) {
        self.metrics.called(call);
        self.spans.add_call(session, call);
    }

    fn charging(&self, cap: &PeriodCap) {
        self.charged.note(cap);
    }
}
