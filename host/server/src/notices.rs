//! What is happening, for whoever listens.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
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
    pub announced: Arc<Mutex<SentNotices>>,
}

/// What listeners have been told, so that the follower of the store tells them only the rest.
#[derive(Default)]
pub struct SentNotices {
    /// The last record that the follower has read, while someone listens.
    pub last_record: Option<i64>,
    /// How many decisions with each key this process has posted, and the follower has yet to read.
    decisions: HashMap<DecisionKey, usize>,
    /// The approvals that have been announced, and have yet to end.
    pub questions: HashSet<String>,
}

impl SentNotices {
    /// Whether this process has already posted the decision in a stored record. Each posting
    /// matches once.
    pub fn take_posted(&mut self, record: &AuditRecord) -> bool {
        let Entry::Occupied(mut posted) = self.decisions.entry(decision_key(record)) else {
            return false;
        };
        *posted.get_mut() -= 1;
        if *posted.get() == 0 {
            posted.remove();
        }
        true
    }

    pub fn forget_decisions(&mut self) {
        (self.last_record, self.decisions) = Default::default();
    }
}

impl Notices {
    /// Posts a record that this process has stored.
    pub fn post_decision(&self, record: &AuditRecord) {
        self.decisions.post(|| {
            *self.announced.lock().decisions.entry(decision_key(record)).or_default() += 1;
            record.clone()
        });
    }

    /// Notes a question that listeners hear of by other means than the follower.
    pub fn note_question(&self, id: &str) {
        if self.approvals.has_listeners() {
            self.announced.lock().questions.insert(id.into());
        }
    }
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
        if self.has_listeners() {
            _ = self.0.send(notice().into());
        }
    }

    pub fn has_listeners(&self) -> bool {
        self.0.receiver_count() > 0
    }

    pub fn listen(&self) -> broadcast::Receiver<Arc<T>> {
        self.0.subscribe()
    }
}

type DecisionKey = (String, String, i64);

/// What tells one decision from nearly every other.
fn decision_key(record: &AuditRecord) -> DecisionKey {
    (
        record.session.clone(),
        format!("{}{}", record.decision.name(), record.digest),
        record.at.as_millisecond(),
    )
}
