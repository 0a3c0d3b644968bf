//! From an event to its ruling: pass, stage, ask, and pass again.

use std::sync::Arc;

use checkrein_model::{Decision, Digest, Directives, Event, Objection, Phase, Ruling, Timestamp};
use checkrein_store::{AuditRecord, RecordKind, StoreError};

use crate::pass::Pass;
use crate::snapshot::{Judgement, Snapshot};
use crate::{Answered, Consent, Occasion, Question, Reply, Session, Transaction};

/// A policy whose reason never stays the same would otherwise ask for ever.
const MAX_QUESTIONS: usize = 8;

/// What one pass comes to.
pub enum Finding {
    /// The final word.
    Ruled(Box<Ruling>),
    /// A person must approve.
    Asked(Box<Question>),
}

/// Stages what the caller keeps of a ruling, so that the two are committed together.
pub type Keep<'a> = &'a (dyn Fn(&Ruling) + Send + Sync);

impl Session {
    /// Gives the final word on an event, asking a person if a policy wants that. The ruling is
    /// committed before it is returned. Any failure is a denial.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(self: &Arc<Self>, event: Event, occasion: &Occasion) -> Ruling {
        self.judge_as(Judgement::default(), event.into(), occasion).await
    }

    pub(crate) async fn judge_as(
        self: &Arc<Self>,
        judgement: Judgement,
        event: Arc<Event>,
        occasion: &Occasion,
    ) -> Ruling {
        let (transaction, judgement) = (Transaction::new(self), Arc::new(judgement));
        let judged =
            transaction.run(|| transaction.judge_as(&judgement, &event, occasion, &|_| ())).await;
        judged.unwrap_or_else(|error| self.denial(&event, self.unrecorded(&event, &error)))
    }

    /// [`Transaction::decide`], committed. Any failure is a denial.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        event: &Arc<Event>,
        occasion: &Occasion,
        answered: Option<&Answered>,
    ) -> Finding {
        let transaction = Transaction::new(self);
        let found = transaction.run(|| transaction.decide(event, occasion, answered)).await;
        found.unwrap_or_else(|error| {
            Finding::Ruled(self.denial(event, self.unrecorded(event, &error)).into())
        })
    }

    /// Denies an action outside the chain, as when its question got no yes, and records that.
    pub async fn refuse(self: &Arc<Self>, event: &Arc<Event>, objection: Objection) -> Ruling {
        let transaction = Transaction::new(self);
        let refused =
            transaction.run(async || Ok(transaction.refuse(event, objection.clone()))).await;
        refused.unwrap_or_else(|error| {
            tracing::error!("a denial was not recorded: {error}");
            let ruling = self.denial(event, objection);
            self.announce(&ruling);
            ruling
        })
    }

    /// Tells the log and the observer of a decision that could not be committed, and gives its denial.
    pub fn unrecorded(&self, event: &Arc<Event>, error: &StoreError) -> Objection {
        tracing::error!("denying a {} event: {error}", event.phase().name());
        let objection = Objection::by_host(format!("The decision cannot be recorded: {error}."));
        self.announce(&self.denial(event, objection.clone()));
        objection
    }

    /// The record of an event that was allowed, with no policy's word on it.
    pub(crate) fn blank_record(&self, event: &Event, at: Timestamp) -> AuditRecord {
        let mut json = event.to_json();
        self.vault().conceal_json(&mut json);
        AuditRecord {
            at,
            session: self.id().as_str().into(),
            user: self.record.user.clone(),
            agent: self.record.agent.clone(),
            phase: RecordKind::Event(event.phase()),
            digest: Digest::of(json.as_str()).to_string(),
            event: json,
            decision: Decision::Allow,
            policy: None,
            reason: None,
            approved: false,
            micros: 0,
            steps: Vec::new(),
        }
    }

    fn denial(&self, event: &Arc<Event>, objection: Objection) -> Ruling {
        Ruling {
            event: Arc::clone(event),
            rewritten: false,
            versions: Vec::new(),
            action: self.action(event).map(Arc::new),
            denial: Some(objection),
            allowed_by: None,
            directives: Directives::default(),
        }
    }
}

impl Transaction {
    /// Stages the final word on an event, asking a person if a policy wants that. `keep` is not
    /// called for a ruling that was committed before a restart.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(
        &self,
        event: impl Into<Arc<Event>>,
        occasion: &Occasion,
        keep: Keep<'_>,
    ) -> Result<Ruling, StoreError> {
        self.judge_as(&Arc::default(), &event.into(), occasion, keep).await
    }

    async fn judge_as(
        &self,
        judgement: &Arc<Judgement>,
        event: &Arc<Event>,
        occasion: &Occasion,
        keep: Keep<'_>,
    ) -> Result<Ruling, StoreError> {
        self.enter().await?;
        if let Some(ruling) = self.settled(event, false) {
            return Ok(ruling);
        }
        let settle = |finding: Finding| {
            if let Finding::Ruled(ruling) = &finding {
                keep(ruling);
                self.settle(event, ruling, false);
            }
            finding
        };
        let mut question = match settle(self.decide_as(judgement, event, occasion, None).await?) {
            Finding::Ruled(ruling) => return self.commit_if_large().await.map(|()| *ruling),
            Finding::Asked(question) => question,
        };
        self.commit().await?;
        let (session, approver) = (self.session(), &self.session().approver);
        loop {
            let mut waiting = Waiting { session, question: Some(&question) };
            let shown = session.conceal_question(&question);
            let reply = tokio::time::timeout(question.timeout, approver.ask(&shown)).await;
            let reply = reply.unwrap_or(Reply::Expired);
            let answered = question.answered(reply);
            // A person's answer is committed at once, since nobody can be asked for it again.
            let step = || async {
                self.decide_as(judgement, event, occasion, Some(&answered)).await.map(settle)
            };
            let found = Box::pin(self.run(step)).await;
            waiting.question = None;
            drop(waiting);
            let finding = found.inspect_err(|error| {
                let objection = session.unrecorded(event, error);
                approver.concluded(
                    &question.id,
                    reply,
                    &Finding::Ruled(session.denial(event, objection).into()),
                );
            })?;
            approver.concluded(&question.id, reply, &finding);
            question = match finding {
                Finding::Ruled(ruling) => return self.enter().await.map(|()| *ruling),
                Finding::Asked(question) => question,
            };
        }
    }

    /// Stages one step towards the final decision on an event. If the step ends in a question, the
    /// next is taken with its reply. [`Self::judge`] takes these steps and waits for each reply. A
    /// caller that stores its questions takes them itself, perhaps after a restart.
    pub async fn decide(
        &self,
        event: &Arc<Event>,
        occasion: &Occasion,
        answered: Option<&Answered>,
    ) -> Result<Finding, StoreError> {
        self.decide_as(&Arc::default(), event, occasion, answered).await
    }

    /// Stages a denial from outside the chain. The transaction must have been entered.
    pub fn refuse(&self, event: &Arc<Event>, objection: Objection) -> Ruling {
        let session = self.session();
        let record = AuditRecord {
            decision: Decision::Deny,
            policy: objection.policy.clone().map(|(name, _)| name),
            reason: Some(objection.reason.clone()),
            ..session.blank_record(event, session.now())
        };
        let ruling = session.denial(event, objection);
        self.stage(record, Vec::new(), Some(&ruling));
        ruling
    }

    async fn decide_as(
        &self,
        judgement: &Arc<Judgement>,
        event: &Arc<Event>,
        occasion: &Occasion,
        answered: Option<&Answered>,
    ) -> Result<Finding, StoreError> {
        self.enter().await?;
        let consent = &match answered {
            None => Consent::default(),
            Some(Answered { event: shown, asked, consent, reply }) => match reply.refusal() {
                Some(why) => {
                    return Ok(Finding::Ruled(
                        self.refuse(shown, asked.clone().because(why)).into(),
                    ));
                }
                None if *reply == Reply::ApprovedForSession => consent.clone().lasting(),
                None => consent.clone(),
            },
        };
        let call = event.tool_call().filter(|_| event.phase() == Phase::ToolCall);
        match call.and_then(|call| self.session().chain().agent.tools.code(call)) {
            Some(code) => {
                Box::pin(self.find_in_code(event, code, occasion, judgement, consent)).await
            }
            None => Box::pin(self.find_one(event, occasion, judgement, consent)).await,
        }
    }

    /// Runs the chain, and stages what it comes to unless the occasion is dry.
    pub(crate) async fn find_one(
        &self,
        event: &Arc<Event>,
        occasion: &Occasion,
        judgement: &Arc<Judgement>,
        consent: &Consent,
    ) -> Result<Finding, StoreError> {
        let pass = loop {
            let snapshot = Snapshot::new(self, occasion, judgement);
            let pass = Pass::run(Arc::clone(&snapshot), event).await;
            if snapshot.still_holds().await? {
                break pass;
            }
        };
        let outcome = pass.outcome(consent).await?;
        if occasion.pretence.is_dry {
            return Ok(outcome.finding);
        }
        let ruling =
            if let Finding::Ruled(ruling) = &outcome.finding { Some(&**ruling) } else { None };
        self.stage(outcome.record, outcome.writes, ruling);
        Ok(match outcome.finding {
            Finding::Asked(question) if question.consent.questions > MAX_QUESTIONS => {
                Finding::Ruled(
                    self.refuse(&question.event, question.refusal("the question kept changing"))
                        .into(),
                )
            }
            finding => finding,
        })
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
                session.approver.concluded(
                    &question.id,
                    Reply::Withdrawn,
                    &Finding::Ruled(ruling.into()),
                );
            });
        }
    }
}
