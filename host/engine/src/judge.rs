//! From an event to its committed ruling: pass, commit, ask, and pass again.

use std::sync::Arc;

use checkrein_model::{Decision, Digest, Directives, Event, Objection, Phase, Ruling, Timestamp};
use checkrein_store::{AuditRecord, StoreError};

use crate::pass::Pass;
use crate::sitting::Sitting;
use crate::snapshot::Snapshot;
use crate::{Consent, Occasion, Question, Reply, Session};

/// A policy whose reason never stays the same would otherwise ask for ever.
const MAX_QUESTIONS: usize = 8;

/// Only another process on the same store can make a pass lose again and again.
const MAX_ATTEMPTS: usize = 1000;

/// What one committed pass comes to.
pub enum Finding {
    /// The final word.
    Ruled(Box<Ruling>),
    /// A person must approve.
    Asked(Box<Question>),
}

impl Session {
    /// Gives the final word on an event, asking a person if a policy wants that. The ruling is
    /// committed before it is returned. Any failure is a denial.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(self: &Arc<Self>, event: Event, occasion: &Occasion) -> Ruling {
        self.judge_in(Sitting::default(), event, occasion).await
    }

    pub(crate) async fn judge_in(
        self: &Arc<Self>,
        sitting: Sitting,
        event: Event,
        occasion: &Occasion,
    ) -> Ruling {
        let (event, sitting) = (Arc::new(event), Arc::new(sitting));
        let mut finding = self.find(&event, occasion, &sitting, &Consent::default()).await;
        loop {
            let question = match finding {
                Finding::Ruled(ruling) => return *ruling,
                Finding::Asked(question) => question,
            };
            let mut waiting = Waiting { session: self, question: Some(&question) };
            let shown = self.conceal_question(&question);
            let reply = tokio::time::timeout(question.timeout, self.overseer.ask(&shown)).await;
            let reply = reply.unwrap_or(Reply::Expired);
            finding = match reply.refusal() {
                Some(why) => {
                    Finding::Ruled(self.refuse(&question.event, question.refusal(why)).await.into())
                }
                None => {
                    let consent = question.consent.clone();
                    let consent = if reply == Reply::ApprovedForSession {
                        consent.lasting()
                    } else {
                        consent
                    };
                    self.find(&event, occasion, &sitting, &consent).await
                }
            };
            waiting.question = None;
            self.overseer.concluded(&question.id, reply, &finding);
        }
    }

    /// One step of [`Self::judge`], for a caller that keeps its questions itself. After a yes it
    /// calls again with the question's consent, and otherwise calls [`Self::refuse`].
    pub async fn consider(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        consent: &Consent,
    ) -> Finding {
        self.find(event, occasion, &Arc::default(), consent).await
    }

    /// Denies an action outside the chain, as when its question got no yes, and records that.
    pub async fn refuse(&self, event: &Event, objection: Objection) -> Ruling {
        let record = AuditRecord {
            decision: Decision::Deny,
            policy: objection.policy.clone().map(|(name, _)| name),
            reason: Some(objection.reason.clone()),
            ..self.blank_record(event, Timestamp::now())
        };
        match self.engine.store.commit(record.clone().into()).await {
            Ok(_) => self.overseer.recorded(&record),
            Err(error) => tracing::error!("a denial was not recorded: {error}"),
        }
        self.deny(event, objection)
    }

    /// The record of an event that was allowed, with no policy's word on it.
    pub(crate) fn blank_record(&self, event: &Event, at: Timestamp) -> AuditRecord {
        let mut json = event.to_json();
        self.vault.conceal_json(&mut json);
        AuditRecord {
            at,
            session: self.id().to_string(),
            user: self.record.user.clone(),
            agent: self.record.agent.clone(),
            phase: event.phase().name().into(),
            digest: Digest::of(json.to_string()).to_string(),
            event: json,
            decision: Decision::Allow,
            policy: None,
            reason: None,
            approved: false,
            micros: 0,
            steps: Vec::new(),
        }
    }

    async fn find(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
        consent: &Consent,
    ) -> Finding {
        let call = event.tool_call().filter(|_| event.phase() == Phase::ToolCall);
        match call.and_then(|call| self.chain().agent.tools.code(call)) {
            Some(code) => {
                Box::pin(self.find_in_code(event, code, occasion, sitting, consent)).await
            }
            None => self.find_one(event, occasion, sitting, consent).await,
        }
    }

    pub(crate) async fn find_one(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
        consent: &Consent,
    ) -> Finding {
        let ruling = match self.decide(event, occasion, sitting, consent).await {
            Ok(Finding::Asked(question)) if question.consent.questions > MAX_QUESTIONS => {
                self.refuse(&question.event, question.refusal("the question kept changing")).await
            }
            Ok(finding) => {
                if let Finding::Ruled(ruling) = &finding {
                    self.announce(ruling);
                }
                return finding;
            }
            Err(error) => {
                tracing::error!("denying a {} event: {error}", event.phase().name());
                self.deny(
                    event,
                    Objection::by_host(format!("The decision cannot be recorded: {error}.")),
                )
            }
        };
        Finding::Ruled(ruling.into())
    }

    /// Runs the chain and commits, again and again until what it read is still true at the commit.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
        consent: &Consent,
    ) -> Result<Finding, StoreError> {
        let _release = sitting.release_on_drop();
        for attempt in 0..MAX_ATTEMPTS {
            sitting.take_turn(self).await;
            if attempt > 0 {
                sitting.take_shared_writes(self).await;
            }
            let snapshot = Snapshot::new(self, occasion, sitting);
            let chain = Arc::clone(&snapshot.chain);
            let outcome = Pass::run(snapshot, event).await.outcome(consent).await?;
            if occasion.pretence.is_dry {
                return Ok(outcome.finding);
            }
            if outcome.writes_shared {
                sitting.take_shared_writes(self).await;
            }
            let record = Arc::clone(&outcome.commit.record);
            // An old version of a policy must not be judged by state that the new one has written.
            if chain.is_like(&self.chain()) && self.engine.store.commit(outcome.commit).await? {
                self.overseer.recorded(&record);
                return Ok(outcome.finding);
            }
        }
        Err(StoreError::Database(format!(
            "other decisions changed the same state {MAX_ATTEMPTS} times in a row"
        )))
    }

    fn deny(&self, event: &Event, objection: Objection) -> Ruling {
        let ruling = Ruling {
            event: event.clone(),
            rewritten: false,
            versions: Vec::new(),
            action: self.action(event).map(Arc::new),
            denial: Some(objection),
            allowed_by: None,
            directives: Directives::default(),
        };
        self.announce(&ruling);
        ruling
    }
}

/// A question that is out. If the wait is dropped, the audit trail gets the denial.
struct Waiting<'a> {
    session: &'a Arc<Session>,
    question: Option<&'a Question>,
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        if let (Some(question), Ok(runtime)) =
            (self.question, tokio::runtime::Handle::try_current())
        {
            let (session, question) = (Arc::clone(self.session), question.clone());
            runtime.spawn(async move {
                let objection = question.refusal(Reply::Withdrawn.refusal().unwrap_or_default());
                let ruling = session.refuse(&question.event, objection).await;
                session.overseer.concluded(
                    &question.id,
                    Reply::Withdrawn,
                    &Finding::Ruled(ruling.into()),
                );
            });
        }
    }
}
