//! What is happening, for whoever listens.

use std::sync::Arc;

use checkrein_store::{ApprovalRecord, AuditRecord};
use tokio::sync::broadcast;

/// How far a listener may fall behind before it misses notices.
const BACKLOG: usize = 1024;

/// Something that has been stored.
#[derive(Clone)]
pub enum Notice {
    Decision(Arc<AuditRecord>),
    /// A question that is new, or that has come to its end.
    Approval(Arc<ApprovalRecord>),
}

#[derive(Clone)]
pub struct Notices(broadcast::Sender<Notice>);

impl Default for Notices {
    fn default() -> Self {
        Self(broadcast::Sender::new(BACKLOG))
    }
}

impl Notices {
    /// The notice is not made unless someone listens.
    pub fn post(&self, notice: impl FnOnce() -> Notice) {
        if self.0.receiver_count() > 0 {
            _ = self.0.send(notice());
        }
    }

    pub fn listen(&self) -> broadcast::Receiver<Notice> {
        self.0.subscribe()
    }
}
