//! From an event to its final decision: run the chain, stage the result, ask a person, and run it again.

use std::sync::Arc;

use checkrein_model::{
    Decision, Digest, Directives, Event, FinalDecision, Objection, Phase, Timestamp,
};
use checkrein_store::{AuditRecord, RecordKind, StoreError};

use crate::pass::Pass;
use crate::snapshot::{DecisionState, Snapshot};
use crate::{Answer, Answered, Consent, EventContext, Question, Session, Transaction};

/// A policy whose reason never stays the same would otherwise ask for ever.
const MAX_QUESTIONS: usize = 8;

/// The result of one pass of the chain over an event.
pub enum ChainDecision {
    /// The event is allowed or denied.
    Final(Box<FinalDecision>),
    /// A person must approve.
    Asked(Box<Question>),
}

/// A callback that stages the caller's own writes for a final decision, so that both are committed together.
pub type OnDecision<'a> = &'a (dyn Fn(&FinalDecision) + Send + Sync);

impl Session {
    /// Gives the final decision on an event, asking a person if a policy wants that. The decision is
    /// committed before it is returned. Any failure is a denial.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(
        self: &Arc<Self>,
        event: Event,
        event_context: &EventContext,
    ) -> FinalDecision {
        self.judge_as(DecisionState::default(), event.into(), event_context).await
    }

    pub(crate) async fn judge_as(
        self: &Arc<Self>,
        decision_state: DecisionState,
        event: Arc<Event>,
        event_context: &EventContext,
    ) -> FinalDecision {
        let (transaction, decision_state) = (Transaction::new(self), Arc::new(decision_state));
        let judged = transaction
            .run(|| transaction.judge_as(&decision_state, &event, event_context, &|_| ()))
            .await;
        judged.unwrap_or_else(|error| self.denial(&event, self.deny_unrecorded(&event, &error)))
    }

    /// [`Transaction::decide`], committed. Any failure is a denial.
    pub(crate) async fn decide(
        self: &Arc<Self>,
        event: &Arc<Event>,
        event_context: &EventContext,
        answered: Option<&Answered>,
    ) -> ChainDecision {
        let transaction = Transaction::new(self);
        let found = transaction.run(|| transaction.decide(event, event_context, answered)).await;
        found.unwrap_or_else(|error| {
            ChainDecision::Final(self.denial(event, self.deny_unrecorded(event, &error)).into())
        })
    }

    /// Denies an action outside the chain, as when its question got no yes, and records that.
    pub async fn refuse(
        self: &Arc<Self>,
        event: &Arc<Event>,
        objection: Objection,
    ) -> FinalDecision {
        let transaction = Transaction::new(self);
        let refused =
            transaction.run(async || Ok(transaction.refuse(event, objection.clone()))).await;
        refused.unwrap_or_else(|error| {
            tracing::error!("a denial was not recorded: {error}");
            let decided = self.denial(event, objection);
            self.announce(&decided);
            decided
        })
    }

    /// Tells the log and the observer of a decision that could not be committed, and gives its denial.
    pub fn deny_unrecorded(&self, event: &Arc<Event>, error: &StoreError) -> Objection {
        tracing::error!("denying a {} event: {error}", event.phase().name());
        let objection = Objection::by_host(format!("The decision cannot be recorded: {error}."));
        self.announce(&self.denial(event, objection.clone()));
        objection
    }

    /// The record of an event that was allowed, with no policy's verdict in it.
    pub(crate) fn blank_record(&self, event: &Event, at: Timestamp) -> AuditRecord {
        let mut json = event.to_json();
        self.vault().conceal_json(&mut json);
        AuditRecord {
            at,
            session: self.id().as_str().into(),
            user: self.record.user.clone(),
            team: self.team().as_deref().map(String::from),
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

    fn denial(&self, event: &Arc<Event>, objection: Objection) -> FinalDecision {
        FinalDecision {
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
    /// Stages the final decision on an event, asking a person if a policy wants that. `keep` is not
    /// called for a decision that was committed before a restart.
    ///
    /// Dropping the future withdraws its question, and records a denial.
    pub async fn judge(
        &self,
        event: impl Into<Arc<Event>>,
        event_context: &EventContext,
        keep: OnDecision<'_>,
    ) -> Result<FinalDecision, StoreError> {
        self.judge_as(&Arc::default(), &event.into(), event_context, keep).await
    }

    async fn judge_as(
        &self,
        decision_state: &Arc<DecisionState>,
        event: &Arc<Event>,
        event_context: &EventContext,
        keep: OnDecision<'_>,
    ) -> Result<FinalDecision, StoreError> {
        self.enter().await?;
        if let Some(decided) = self.logged_decision(event, false) {
            return Ok(decided);
        }
        let log_if_final = |chain_decision: ChainDecision| {
            if let ChainDecision::Final(decided) = &chain_decision {
                keep(decided);
                self.log_decision(event, decided, false);
            }
            chain_decision
        };
        let mut question =
            match log_if_final(self.decide_as(decision_state, event, event_context, None).await?) {
                ChainDecision::Final(decided) => {
                    return self.commit_if_large().await.map(|()| *decided);
                }
                ChainDecision::Asked(question) => question,
            };
        self.commit().await?;
        let (session, approver) = (self.session(), &self.session().approver);
        loop {
            let mut waiting = WithdrawOnDrop { session, question: Some(&question) };
            let shown = session.conceal_question(&question);
            self.0.question_listener.get().inspect(|listener| _ = listener.send(shown.clone()));
            let reply = tokio::time::timeout(question.timeout, approver.ask(&shown)).await;
            let reply = reply.unwrap_or(Answer::Expired);
            let mut answered = question.answered(reply.clone());
            if reply.refusal().is_none() {
                approver.note_with(&question.id).await.inspect(|it| answered.consent.add_note(it));
            }
            // A person's answer is committed at once, since nobody can be asked for it again.
            let step = || async {
                self.decide_as(decision_state, event, event_context, Some(&answered))
                    .await
                    .map(log_if_final)
            };
            let found = Box::pin(self.run(step)).await;
            waiting.question = None;
            drop(waiting);
            let chain_decision = found.inspect_err(|error| {
                let objection = session.deny_unrecorded(event, error);
                approver.concluded(
                    &question.id,
                    &reply,
                    &ChainDecision::Final(session.denial(event, objection).into()),
                );
            })?;
            approver.concluded(&question.id, &reply, &chain_decision);
            question = match chain_decision {
                ChainDecision::Final(decided) => return self.enter().await.map(|()| *decided),
                ChainDecision::Asked(question) => question,
            };
        }
    }

    /// Stages one step towards the final decision on an event. If the step ends in a question, the next
    /// is taken with its answer. [`Self::judge`] takes these steps and waits for each answer. A caller
    /// that stores its questions takes them itself, perhaps after a restart.
    pub async fn decide(
        &self,
        event: &Arc<Event>,
        event_context: &EventContext,
        answered: Option<&Answered>,
    ) -> Result<ChainDecision, StoreError> {
        self.decide_as(&Arc::default(), event, event_context, answered).await
    }

    /// Stages a denial from outside the chain. The transaction must have been entered.
    pub fn refuse(&self, event: &Arc<Event>, objection: Objection) -> FinalDecision {
        let session = self.session();
        let record = AuditRecord {
            decision: Decision::Deny,
            policy: objection.policy.clone().map(|(name, _)| name),
            reason: Some(objection.reason.clone()),
            ..session.blank_record(event, session.now())
        };
        let decided = session.denial(event, objection);
        self.stage(record, Vec::new(), Some(&decided));
        decided
    }

    async fn decide_as(
        &self,
        decision_state: &Arc<DecisionState>,
        event: &Arc<Event>,
        event_context: &EventContext,
        answered: Option<&Answered>,
    ) -> Result<ChainDecision, StoreError> {
        self.enter().await?;
        if let Some(answered) = answered {
            self.note_wait(answered).await?;
        }
        let consent = &match answered {
            None => Consent::default(),
            Some(answered) => match (&answered.reply, answered.reply.refusal()) {
                (_, Some(why)) => {
                    return Ok(ChainDecision::Final(
                        Box::pin(self.refuse_answered(answered, why)).await?.into(),
                    ));
                }
                (Answer::ApprovedForSession, _) => answered.consent.clone().lasting(),
                (Answer::ApprovedAlways, _) => answered.consent.clone().always(),
                _ => answered.consent.clone(),
            },
        };
        let call = event.tool_call().filter(|_| event.phase() == Phase::ToolCall);
        match call.and_then(|call| self.session().chain().agent.tools.code(call)) {
            Some(code) => {
                Box::pin(self.decide_code(event, code, event_context, decision_state, consent))
                    .await
            }
            None => Box::pin(self.decide_one(event, event_context, decision_state, consent)).await,
        }
    }

    /// Stages the denial of an action whose question got no yes.
    async fn refuse_answered(
        &self,
        Answered { event, asked, reply, consent }: &Answered,
        mut why: String,
    ) -> Result<FinalDecision, StoreError> {
        // A person's message goes to the trail and to the model, so it is masked like any other.
        if let Answer::Declined(Some(message)) = reply {
            why = match self.screen(message.clone()).await? {
                Ok(()) => self.session().vault().conceal(&why).into_owned(),
                Err(_) => Answer::Declined(None).refusal().unwrap_or_default(),
            };
        }
        if matches!(reply, Answer::Declined(_)) {
            self.note_declined(event, asked);
        }
        let mut decided = self.refuse(event, asked.clone().because(&why));
        decided.directives.refused_files.clone_from(&consent.files);
        Ok(decided)
    }

    /// Runs the chain, and stages the result unless this is a dry run.
    pub(crate) async fn decide_one(
        &self,
        event: &Arc<Event>,
        event_context: &EventContext,
        decision_state: &Arc<DecisionState>,
        consent: &Consent,
    ) -> Result<ChainDecision, StoreError> {
        let pass = loop {
            let snapshot = Snapshot::new(self, event_context, decision_state);
            let pass = Pass::run(Arc::clone(&snapshot), event).await;
            if snapshot.still_holds().await? {
                break pass;
            }
        };
        let staged = pass.into_staged(consent).await?;
        if event_context.overrides.is_dry {
            return Ok(staged.chain_decision);
        }
        if let ChainDecision::Asked(question) = &staged.chain_decision
            && self.was_declined(&question.event, &question.summary())
        {
            let refusal = question.refusal("a person has already declined it");
            return Ok(ChainDecision::Final(self.refuse(&question.event, refusal).into()));
        }
        let decided = if let ChainDecision::Final(decided) = &staged.chain_decision {
            Some(&**decided)
        } else {
            None
        };
        self.stage(staged.record, staged.writes, decided);
        self.note_turn(event);
        Ok(match staged.chain_decision {
            ChainDecision::Asked(question) if question.consent.questions > MAX_QUESTIONS => {
                ChainDecision::Final(
                    self.refuse(&question.event, question.refusal("the question kept changing"))
                        .into(),
                )
            }
            chain_decision => chain_decision,
        })
    }
}

/// Guards the wait for an answer. If the wait is dropped, the audit trail gets the denial.
struct WithdrawOnDrop<'a> {
    session: &'a Arc<Session>,
    question: Option<&'a Question>,
}

impl Drop for WithdrawOnDrop<'_> {
    fn drop(&mut self) {
        if let (Some(question), Ok(runtime)) =
            (self.question, tokio::runtime::Handle::try_current())
        {
            let (session, question) = (Arc::clone(self.session), question.clone());
            runtime.spawn(async move {
                let objection = question.refusal(&Answer::Withdrawn.refusal().unwrap_or_default());
                let decided = session.refuse(&question.event, objection).await;
                session.approver.concluded(
                    &question.id,
                    &Answer::Withdrawn,
                    &ChainDecision::Final(decided.into()),
                );
            });
        }
    }
}
