//! What is happening, for whoever listens.

use std::sync::Arc;

use checkrein_store::{ApprovalRecord, AuditRecord};
use tokio::sync::broadcast;

/// How far a listener may fall behind before it misses notices.
const BACKLOG: usize = 1024;

/// Things that have been stored. Each kind has its own channel, so that a flood of decisions cannot
/// push out a question.
#[derive(Clone, Default)]
pub struct Notices {
    pub decisions: Channel<AuditRecord>,
    /// Each question when it is asked, and again when it has its final decision.
    pub approvals: Channel<ApprovalRecord>,
}

#[derive(Clone)]
pub struct Channel<T>(broadcast::Sender<Arc<T>>);

impl<T> Default for Channel<T> {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl<T> Channel<T> {
    /// The notice is not made unless someone listens.
    pub fn post(&self, notice: impl FnOnce() -> T) {
        if self.0.receiver_count() > 0 {
            _ = self.0.send(notice().into());
        }
    }

    pub fn listen(&self) -> broadcast::Receiver<Arc<T>> {
        self.0.subscribe()
    }
}
