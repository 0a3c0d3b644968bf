//! What is happening, for whoever listens.

use std::collections::HashSet;
use std::sync::Arc;

use checkrein_store::{ApprovalRecord, AuditRecord};
use parking_lot::Mutex;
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
    /// Each question that this process asks, and no other replica's.
    pub questions: Channel<ApprovalRecord>,
    /// The decisions that were posted here, and that the follower of a shared store has yet to pass.
    pub posted: Arc<Mutex<HashSet<(String, String, i64)>>>,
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
        if self.is_heard() {
            _ = self.0.send(notice().into());
        }
    }

    pub fn is_heard(&self) -> bool {
        self.0.receiver_count() > 0
    }

    pub fn listen(&self) -> broadcast::Receiver<Arc<T>> {
        self.0.subscribe()
    }
}

/// What tells one decision from every other.
pub fn mark(record: &AuditRecord) -> (String, String, i64) {
    (
        record.session.clone(),
        format!("{}{}", record.decision.name(), record.digest),
        record.at.as_millisecond(),
    )
}
