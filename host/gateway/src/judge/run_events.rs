//! The events that come from a run or from a caller of `evaluate`, and not from a model request.

use std::sync::Arc;

use checkrein_engine::{Answered, ChainDecision, EventContext, StoreError, Transaction};
use checkrein_model::{
    Destination, Directives, Event, EventData, FileChange, FinalDecision, Objection, Origin,
    OutgoingRequest, RefusedFiles, Request, ToolCall, TurnEnd, TurnStart,
};

use super::Judge;
use crate::error::ExchangeError;
use crate::progress::{Progress, TurnResult, remove_one};
use crate::provider::Route;
use crate::session::GatewaySession;

impl GatewaySession {
    /// Makes this the model of the session's run. Returns false if it has one already.
    pub async fn set_run_route(&self, route: Route) -> Result<bool, StoreError> {
        let run = (route.to_string(), route.wire);
        let is_first = Judge::commit_update(self, |progress| {
            progress.run.is_none() && progress.run.replace(run.clone()).is_none()
        });
        Ok(is_first.await? && self.route.set(route).is_ok())
    }

    /// Judges the start of a run, and returns the event as each policy that changed it left it.
    pub async fn start(&self, event: Event) -> Result<Vec<Arc<Event>>, Objection> {
        // Policies that mask do not get this event, but the trail records it. So its test command
        // is screened first.
        if let Some(command) =
            event.tool_call().and_then(|start| start.argument("test_command")?.text())
        {
            self.session.screen(&command).await?;
        }
        Ok(self.admit(event, |_, _| ()).await?.0.versions)
    }

    /// Judges a prompt that came from outside the sandbox, and returns it as the policies left it.
    /// The first user text that equals it is not judged again.
    pub async fn prompt(&self, text: &str) -> Result<String, Objection> {
        let data = EventData::Request(Request { user_content: text.into(), ..Request::default() });
        let admitted = self.admit(Event { origin: Origin::User, data }, |decided, progress| {
            let text = decided.event.texts().concat();
            progress
                .prompts
                .extend(decided.denial.is_none().then(|| Judge::prompt_digest(&text).hex()));
            text
        });
        Ok(admitted.await?.1)
    }

    /// The next new user message with this [digest](crate::typed_digest) is judged as the user's own.
    pub async fn note_typed(&self, digest: &str) -> Result<(), StoreError> {
        Judge::commit_update(self, |progress| progress.note_typed(digest)).await
    }

    /// Forgets the last run of a session that has been opened again. If a policy stopped that run, the policies
    /// decide afresh from their state.
    pub async fn forget_run(&self) -> Result<(), StoreError> {
        let transaction = Transaction::new(&self.session);
        let judge = Judge::new(self, &transaction);
        transaction
            .run(|| async {
                judge.save(*crate::progress::STOP, &None::<Objection>);
                judge.update(|progress| *progress = Progress::default());
                Ok(())
            })
            .await
    }

    /// Judges changes to files. A run that a policy has stopped keeps those that are allowed.
    pub async fn file_change(&self, change: FileChange) -> Result<(), RefusedFiles> {
        let event = Arc::new(Event::from_agent(EventData::FileChange(change)));
        let of_all = |objection| RefusedFiles { objection, paths: Vec::new() };
        // Policies that mask do not get this event, but the trail records its diffs. So they are screened first.
        self.session.screen(&event.texts().join("\n")).await.map_err(of_all)?;
        let (decided, ()) = self.judge_for_run(event, |_, _| ()).await.map_err(of_all)?;
        decided.denial.map_or(Ok(()), |objection| {
            Err(RefusedFiles { objection, paths: decided.directives.refused_files })
        })
    }

    /// Adds a note to the next request that the model reads.
    pub async fn remind(&self, text: &str) -> Result<(), StoreError> {
        let directives = Directives { reminders: vec![text.into()], ..Directives::default() };
        Judge::commit_update(self, |progress| progress.add_directives(&directives)).await
    }

    /// Judges a connection that the agent wants to make.
    pub async fn connect(&self, to: Destination) -> Result<(), Objection> {
        self.admit(Event::from_agent(EventData::Network(to)), |_, _| ()).await.map(drop)
    }

    /// Judges a request that the proxy has read.
    pub async fn http_request(&self, request: OutgoingRequest) -> Result<(), Objection> {
        self.admit(Event::from_agent(EventData::HttpRequest(request)), |_, _| ()).await.map(drop)
    }

    /// One step of judging an event for a caller that enforces the answer, and keeps its questions
    /// itself. It fails if the token with this id has been revoked, or if the session has ended.
    pub async fn decide(
        &self,
        token: Option<String>,
        event: &Arc<Event>,
        event_context: &EventContext,
        answered: Option<&Answered>,
    ) -> Result<ChainDecision, StoreError> {
        let transaction = Transaction::for_caller(&self.session, token, event_context.trace);
        let judge = Judge::new(self, &transaction);
        transaction
            .run(|| async {
                if let Some(stop) = judge.stop() {
                    let mut decided = transaction.refuse(event, stop.clone());
                    decided.directives.stop = Some(stop);
                    return Ok(ChainDecision::Final(decided.into()));
                }
                let chain_decision = transaction.decide(event, event_context, answered).await?;
                if let ChainDecision::Final(decided) = &chain_decision {
                    judge.keep_directives(&decided.directives);
                }
                Ok(chain_decision)
            })
            .await
    }

    /// Judges the start of a turn, and resets the run's answer and its count of replies.
    pub async fn start_turn(&self, start: TurnStart) -> Result<(), Objection> {
        let event = Event { origin: Origin::User, data: EventData::TurnStart(start) };
        let begin = |_: &FinalDecision, it: &mut Progress| {
            (it.answer, it.replies, it.answer_had_tools) = (None, 0, false)
        };
        self.admit(event, begin).await.map(drop)
    }

    /// Judges the end of a turn.
    pub async fn end_turn(&self, end: TurnEnd) -> Result<TurnResult, Objection> {
        let event = Event { origin: Origin::User, data: EventData::TurnEnd(end) };
        let (decided, prompt) =
            self.admit(event, |_, progress| progress.another_turn.take()).await?;
        Ok(TurnResult { answer: decided.event.texts().concat(), prompt })
    }

    /// Spends the permit for exactly this call, if there is one.
    pub async fn spend_permit(&self, call: &ToolCall) -> Result<bool, StoreError> {
        Judge::commit_update(self, |progress| {
            remove_one(&mut progress.permits, call.digest(self.session.vault()))
        })
        .await
    }

    /// Judges an event of the run, and makes a change to its progress in the same commit.
    async fn admit<T>(
        &self,
        event: Event,
        change: impl Fn(&FinalDecision, &mut Progress) -> T,
    ) -> Result<(FinalDecision, T), Objection> {
        let judged = self.judge_for_run(Arc::new(event), change).await?;
        judged.0.denial.clone().or_else(|| self.stop()).map_or(Ok(judged), Err)
    }

    /// The same, but the error is only for a decision that could not be recorded.
    async fn judge_for_run<T>(
        &self,
        event: Arc<Event>,
        change: impl Fn(&FinalDecision, &mut Progress) -> T,
    ) -> Result<(FinalDecision, T), Objection> {
        let event_context = self.event_context();
        let transaction = Transaction::new(&self.session);
        let judge = Judge::new(self, &transaction);
        let judged = transaction.run(|| async {
            let decided = judge.judge_event(Arc::clone(&event), &event_context, &|_| ()).await?;
            let changed = judge.update(|progress| change(&decided, progress));
            Ok((decided, changed))
        });
        Box::pin(judged).await.map_err(|error| self.session.deny_unrecorded(&event, &error))
    }

    /// Notes how an exchange has ended.
    pub(crate) async fn record_outcome(&self, failure: Option<&ExchangeError>) {
        *self.unsaved_failure.lock() = None;
        let Some(failure) = failure else { return };
        if !matches!(failure, ExchangeError::Refused(_)) {
            tracing::warn!("a model request failed: {:?}", failure.to_string());
        }
        let noting = Judge::commit_update(self, |progress| match failure {
            ExchangeError::Refused(objection) => progress.refusal = Some(objection.clone()),
            _ => progress.failure = Some(failure.to_string()),
        });
        if self.route.get().is_some() && Box::pin(noting).await.is_err() {
            *self.unsaved_failure.lock() = Some(failure.to_string());
        }
    }
}
