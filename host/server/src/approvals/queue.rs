//! Where questions are stored, answered and waited for.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use checkrein_api::DecisionResponse;
use checkrein_engine::Question;
use checkrein_model::{Json, SessionId, Timestamp};
use checkrein_store::{
    ApprovalAnswer, ApprovalFilter, ApprovalRecord, ApprovalStatus, AuditRecord, Page,
    ShownQuestion, Store, StoreError,
};
use parking_lot::Mutex;
use tokio::sync::{broadcast, watch};
use tokio::time::{Instant, timeout_at};

use super::records;
use crate::metrics::Metrics;
use crate::notices::Notices;
use crate::server::SharedSettings;
use crate::webhook;

/// The most pending questions of one session, so that an agent in a loop cannot bury those that matter.
const MAX_PENDING: u32 = 1000;
const MAX_PENDING_BYTES: u64 = 64 << 20;
/// How often a wait reads the store, since other processes give no notice of their answers.
const POLL: Duration = Duration::from_millis(500);

/// The approver of every session of a server.
#[derive(Clone)]
pub struct ApprovalQueue {
    pub(super) store: Arc<dyn Store>,
    pub(super) notices: Notices,
    pub(super) metrics: Arc<Metrics>,
    pub(super) stopping: watch::Receiver<bool>,
    settings: SharedSettings,
    /// The id of each approval that changes.
    changed: broadcast::Sender<String>,
    /// The approvals that some task of this process will bring to their end.
    claimed: Arc<Mutex<HashSet<String>>>,
}

impl ApprovalQueue {
    pub fn new(
        store: Arc<dyn Store>,
        notices: Notices,
        metrics: Arc<Metrics>,
        stopping: watch::Receiver<bool>,
        settings: SharedSettings,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            notices,
            metrics,
            stopping,
            settings,
            changed: broadcast::Sender::new(1024),
            claimed: Arc::default(),
        })
    }

    /// Stores a concealed question, with the event to decide again unless a connection waits for
    /// it. Returns false if its session has too many already.
    pub async fn add_question(
        &self,
        question: &Question,
        stored_event: Option<Vec<u8>>,
    ) -> Result<bool, StoreError> {
        let backlog = self.store.approval_backlog(Some(question.session.clone())).await?;
        if backlog.count >= MAX_PENDING || backlog.bytes >= MAX_PENDING_BYTES {
            return Ok(false);
        }
        let at = self.store.clock().now();
        let record = ApprovalRecord {
            id: question.id.clone(),
            session: question.session.clone(),
            user: question.user.clone(),
            team: question.team.clone(),
            model: question.model.clone(),
            shown: ShownQuestion {
                event: question.event.to_json(),
                asks: question.asks.clone(),
                can_last: question.session_scope.is_some(),
                scope: question.session_scope.clone(),
                allows_always: question.allows_always,
                answer_rule: question.answer_rule.clone(),
                held: stored_event.is_none(),
            },
            private: stored_event,
            at,
            expires: at.saturating_add(question.timeout).unwrap_or(Timestamp::MAX),
            answer: None,
            outcome: None,
        };
        self.notices.note_question(&record.id);
        let delivery =
            self.settings.read().webhook.is_some().then(|| webhook::of_approval(&record));
        self.store.add_approval(record.clone(), delivery).await?;
        let record = ApprovalRecord { private: None, ..record };
        self.notices.approvals.post(|| record);
        Ok(true)
    }

    /// Returns false if the question already has an answer.
    pub async fn answer(
        &self,
        id: &str,
        answer: ApprovalAnswer,
        change: Option<AuditRecord>,
    ) -> Result<bool, StoreError> {
        let status = answer.status;
        let answered = self.store.answer_approval(id.into(), answer, change).await?;
        if answered {
            self.metrics.resolved(status);
        }
        _ = self.changed.send(id.into());
        Ok(answered)
    }

    /// Closes a question that no person has answered.
    pub async fn close_unanswered(
        &self,
        id: &str,
        status: ApprovalStatus,
    ) -> Result<(), StoreError> {
        self.answer(id, ApprovalAnswer::by_nobody(status, self.store.clock().now()), None)
            .await
            .map(drop)
    }

    pub async fn withdraw_all(&self, session: SessionId) -> Result<(), StoreError> {
        let filter = ApprovalFilter {
            session: Some(session),
            pending: Some(true),
            ..ApprovalFilter::default()
        };
        loop {
            let first = Page { after: None, limit: MAX_PENDING };
            let page = self.store.approvals(filter.clone(), first).await?;
            for record in page.records {
                self.close_unanswered(&record.id, ApprovalStatus::Withdrawn).await?;
            }
            if !page.has_more {
                return Ok(());
            }
        }
    }

    /// Records the final decision, whose data must be concealed.
    pub async fn close(&self, id: &str, outcome: &DecisionResponse) -> Result<(), StoreError> {
        self.notices.announced.lock().questions.remove(id);
        let change =
            self.store.approval(id.into()).await?.and_then(|it| records::concluded(&it, outcome));
        self.store.conclude_approval(id.into(), Json::of(outcome), change).await?;
        _ = self.changed.send(id.into());
        if let Some(record) = self.store.approval(id.into()).await? {
            self.notices.approvals.post(|| record);
        }
        Ok(())
    }

    /// An approval as soon as it `is_ready`, or as it stands when `max_wait` runs out.
    pub async fn watch(
        &self,
        id: &str,
        max_wait: Option<Duration>,
        is_ready: impl Fn(&ApprovalRecord) -> bool,
    ) -> Result<Option<ApprovalRecord>, StoreError> {
        let (end, mut changed) =
            (max_wait.map(|max_wait| Instant::now() + max_wait), self.changed.subscribe());
        loop {
            let record = self.store.approval(id.into()).await?;
            if record.as_ref().is_none_or(&is_ready) || end.is_some_and(|end| end <= Instant::now())
            {
                return Ok(record);
            }
            let next_look = end.into_iter().fold(Instant::now() + POLL, Instant::min);
            while matches!(timeout_at(next_look, changed.recv()).await, Ok(Ok(other)) if other != id)
            {
            }
        }
    }

    /// Takes on the job of concluding an approval, unless another task has it.
    pub fn claim(&self, id: &str) -> bool {
        self.claimed.lock().insert(id.into())
    }

    pub fn release(&self, id: &str) {
        self.claimed.lock().remove(id);
    }

    /// Whether every approval that this process took on has been brought to its end.
    pub fn is_idle(&self) -> bool {
        self.claimed.lock().is_empty()
    }
}
