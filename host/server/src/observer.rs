//! Passes what the engine does on to the metrics, the log and the listeners.

use std::sync::Arc;

use checkrein_engine::{AuditRecord, ModelCall, Observer};

use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::request_log;

pub struct ServerObserver {
    pub metrics: Arc<Metrics>,
    pub notices: Notices,
}

impl Observer for ServerObserver {
    fn recorded(&self, record: &AuditRecord) {
        self.metrics.decided(record);
        request_log::log_denial(record);
        self.notices.post_decision(record);
    }

    fn called(&self, call: &ModelCall) {
        self.metrics.called(call);
    }
}
