//! From an event to its committed ruling: pass, commit, ask, and pass again.

use std::sync::Arc;

use checkrein_model::{Action, Decision, Directives, Event, Objection, Ruling};
use checkrein_store::{AuditRecord, Commit, StoreError};

use crate::approval::Approval;
use crate::pass::{Conclusion, Pass};
use crate::sitting::Sitting;
use crate::snapshot::Snapshot;
use crate::{Occasion, Question, Reply, Session};

/// A policy whose reason never stays the same would otherwise ask for ever.
const MAX_QUESTIONS: usize = 8;

/// Only another process on the same store can make a pass lose again and again.
const MAX_ATTEMPTS: usize = 1000;

impl Session {
    /// Gives the final word on an event, asking a person if a policy wants that. The ruling is
    /// committed before it is returned. Any failure is a denial.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(self: &Arc<Self>, event: Event, occasion: &Occasion) -> Ruling {
        let event = Arc::new(event);
        let ruling = self.deliberate(&event, occasion).await.unwrap_or_else(|error| {
            tracing::error!("denying a {} event: {error}", event.phase().name());
            let action =
                Snapshot::new(self, occasion, &Arc::default()).action(&event).map(Arc::new);
            denied(
                &event,
                action,
                false,
                Objection::by_host(format!("The decision cannot be recorded: {error}.")),
            )
        });
        self.announce(&ruling);
        ruling
    }

    async fn deliberate(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
    ) -> Result<Ruling, StoreError> {
        let (sitting, mut approval, mut questions) = (Arc::default(), Approval::default(), 0);
        loop {
            let (conclusion, record) = self.decide(event, occasion, &sitting, &approval).await?;
            let (question, digest, asks) = match conclusion {
                Conclusion::Ruled(ruling) => return Ok(*ruling),
                Conclusion::Asked(question, digest, asks) => (question, digest, asks),
            };
            let mut waiting = Waiting { session: self, question: &question, record: Some(record) };
            questions += 1;
            if questions > MAX_QUESTIONS {
                return waiting.refuse("the question kept changing").await;
            }
            let shown = self.conceal_question(&question);
            match tokio::time::timeout(question.timeout, self.overseer.ask(&shown)).await {
                Ok(Reply::Approved) => waiting.record = None,
                Ok(Reply::Declined) => return waiting.refuse("a person declined").await,
                Ok(Reply::Unattended) => {
                    return waiting.refuse("nobody is there to approve it").await;
                }
                Err(_) => return waiting.refuse("nobody answered in time").await,
            }
            approval.grant(digest, asks);
        }
    }

    /// Runs the chain and commits, again and again until what it read is still true at the commit.
    async fn decide(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
        approval: &Approval,
    ) -> Result<(Conclusion, AuditRecord), StoreError> {
        let _release = sitting.release_on_drop();
        for attempt in 0..MAX_ATTEMPTS {
            sitting.take_turn(self).await;
            if attempt > 0 {
                sitting.take_shared_writes(self).await;
            }
            let outcome = Pass::run(Snapshot::new(self, occasion, sitting), event)
                .await
                .outcome(approval)
                .await?;
            if outcome.writes_shared {
                sitting.take_shared_writes(self).await;
            }
            let record = outcome.commit.record.clone();
            if self.engine.store.commit(outcome.commit).await? {
                return Ok((outcome.conclusion, record));
            }
        }
        Err(StoreError::Database(format!(
            "other decisions changed the same state {MAX_ATTEMPTS} times in a row"
        )))
    }
}

/// A question that is out. However the wait ends without a yes, the audit trail gets the denial.
struct Waiting<'a> {
    session: &'a Session,
    question: &'a Question,
    /// The ASK's record, until the question is settled.
    record: Option<AuditRecord>,
}

impl Waiting<'_> {
    async fn refuse(mut self, why: &str) -> Result<Ruling, StoreError> {
        let (ruling, commit) = self.refusal(why);
        if let Some(commit) = commit {
            self.session.engine.store.commit(commit).await?;
        }
        Ok(ruling)
    }

    fn refusal(&mut self, why: &str) -> (Ruling, Option<Commit>) {
        let objection = self.question.refusal(why);
        let commit = self.record.take().map(|record| Commit {
            reads: Vec::new(),
            writes: Vec::new(),
            record: AuditRecord {
                decision: Decision::Deny,
                reason: Some(objection.reason.clone()),
                approved: false,
                micros: 0,
                steps: Vec::new(),
                ..record
            },
        });
        (
            denied(
                &self.question.event,
                self.question.action.clone(),
                self.question.rewritten,
                objection,
            ),
            commit,
        )
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if self.record.is_none() {
            return;
        }
        let (ruling, commit) = self.refusal("the agent stopped waiting");
        self.session.announce(&ruling);
        if let (Some(commit), Ok(runtime)) = (commit, tokio::runtime::Handle::try_current()) {
            let store = Arc::clone(&self.session.engine.store);
            runtime.spawn(async move {
                if let Err(error) = store.commit(commit).await {
                    tracing::error!("a withdrawn question was not recorded: {error}");
                }
            });
        }
    }
}

fn denied(
    event: &Event,
    action: Option<Arc<Action>>,
    rewritten: bool,
    objection: Objection,
) -> Ruling {
    Ruling {
        event: event.clone(),
        rewritten,
        versions: Vec::new(),
        action,
        denial: Some(objection),
        allowed_by: None,
        directives: Directives::default(),
    }
}
