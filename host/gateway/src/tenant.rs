//! One session as the gateway knows it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use checkrein_engine::{Consent, Finding, Occasion, Session, StoreError, Transaction};
use checkrein_model::{
    Destination, Digest, Event, EventData, Objection, Origin, Request, Ruling, Secret, ToolCall,
    TurnEnd, TurnStart, Wire,
};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::estimate::Estimator;
use crate::failure::Failure;
use crate::fingerprint::Remembered;
use crate::judge::{Claims, Judge};
use crate::mask::Concealer;
use crate::progress::{PROGRESS, Progress, STOP, Sequel, Standing, read_stop, spend};
use crate::{Providers, Route};

/// A session that the gateway has admitted. All that a later request depends on is in the session's
/// memos, so a tenant can be made anew at any time, in any process.
pub struct Tenant {
    pub(crate) session: Arc<Session>,
    /// The model of a run. Bare names in its requests stay with that provider.
    pub(crate) route: OnceLock<Route>,
    pub(crate) claims: Claims,
    pub(crate) estimator: Estimator,
    pub(crate) concealer: Concealer,
    /// The keys of its long parts' memos.
    pub(crate) keys: Remembered<Digest>,
    token: Secret,
    /// The last exchange's error, if the store could not take it.
    unsaved_failure: Mutex<Option<String>>,
    /// Each exchange holds a receiver until it has been charged. True tells it to wait no longer.
    uncharged: watch::Sender<bool>,
}

impl Tenant {
    /// How long a reply that a run's agent has walked away from gets to report its cost.
    pub const DRAIN_PATIENCE: Duration = Duration::from_secs(2);

    /// A tenant for a session, and for its run if `route` is that run's model.
    pub fn new(session: Arc<Session>, route: Option<Route>) -> Self {
        Self {
            session,
            route: route.map(OnceLock::from).unwrap_or_default(),
            claims: Claims::default(),
            estimator: Estimator::default(),
            concealer: Concealer::default(),
            keys: Remembered::default(),
            token: Secret::token(),
            unsaved_failure: Mutex::default(),
            uncharged: watch::Sender::default(),
        }
    }

    /// Makes this the model of the session's run. Returns false if it has one already.
    pub async fn keep_to(&self, route: Route) -> Result<bool, StoreError> {
        let run = (route.to_string(), route.wire.name().to_owned());
        let is_first = self.update(|progress| {
            progress.run.is_none() && progress.run.replace(run.clone()).is_none()
        });
        Ok(is_first.await? && self.route.set(route).is_ok())
    }

    /// Takes on the model of a run that began in another process.
    pub fn recall_route(&self, providers: &Providers) {
        if let (None, Some((model, wire))) = (self.route.get(), self.progress().run) {
            let wires = Vec::from_iter(Wire::ALL.into_iter().filter(|it| it.name() == wire));
            providers.route(&model, &wires).into_iter().for_each(|route| _ = self.route.set(route));
        }
    }

    /// Its session.
    pub fn session(&self) -> &Arc<Session> {
        &self.session
    }

    /// The token that the agent sends in place of a provider's key.
    pub fn token(&self) -> &Secret {
        &self.token
    }

    /// Judges the start of a run, and returns the event as each policy that changed it left it.
    pub async fn start(&self, event: Event) -> Result<Vec<Arc<Event>>, Objection> {
        // Policies that mask are not shown this event, and the audit trail is.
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
        let admitted = self.admit(Event { origin: Origin::User, data }, |ruling, progress| {
            let text = ruling.event.texts().concat();
            progress
                .prompts
                .extend(ruling.denial.is_none().then(|| Judge::name_prompt(&text).hex()));
            text
        });
        Ok(admitted.await?.1)
    }

    /// Judges a connection that the agent wants to make.
    pub async fn connect(&self, to: Destination) -> Result<(), Objection> {
        self.admit(Event::from_agent(EventData::Network(to)), |_, _| ()).await.map(drop)
    }

    /// One step of judging an event for a caller that enforces the answer, and keeps its questions
    /// itself. It fails if the token with this id has been revoked, or if the session has ended.
    pub async fn consider(
        &self,
        token: Option<String>,
        event: &Arc<Event>,
        occasion: &Occasion,
        consent: &Consent,
    ) -> Result<Finding, StoreError> {
        let transaction = Transaction::for_caller(&self.session, token);
        let judge = Judge::new(self, &transaction);
        transaction
            .run(|| async {
                if let Some(stop) = judge.stop() {
                    let mut ruling = transaction.refuse(event, stop.clone());
                    ruling.directives.stop = Some(stop);
                    return Ok(Finding::Ruled(ruling.into()));
                }
                let finding = transaction.consider(event, occasion, consent).await?;
                if let Finding::Ruled(ruling) = &finding {
                    judge.heed(&ruling.directives);
                }
                Ok(finding)
            })
            .await
    }

    /// How the run has gone so far.
    pub fn standing(&self) -> Standing {
        let Progress { answer, refusal, failure, replies, .. } = self.progress();
        Standing {
            answer: answer.map(|it| self.session.vault().restore(&it).into_owned()),
            stop: self.stop().or(refusal),
            failure: self.unsaved_failure.lock().clone().or(failure),
            replies,
        }
    }

    /// Judges the start of a turn, which inherits no answer and no count of replies.
    pub async fn start_turn(&self, start: TurnStart) -> Result<(), Objection> {
        let event = Event { origin: Origin::User, data: EventData::TurnStart(start) };
        let begin = |_: &Ruling, it: &mut Progress| {
            (it.answer, it.replies, it.answer_had_tools) = (None, 0, false)
        };
        self.admit(event, begin).await.map(drop)
    }

    /// Judges the end of a turn.
    pub async fn end_turn(&self, end: TurnEnd) -> Result<Sequel, Objection> {
        let event = Event { origin: Origin::User, data: EventData::TurnEnd(end) };
        let (ruling, prompt) =
            self.admit(event, |_, progress| progress.another_turn.take()).await?;
        Ok(Sequel { answer: ruling.event.texts().concat(), prompt })
    }

    /// Spends the permit for exactly this call, if there is one.
    pub async fn spend_permit(&self, call: &ToolCall) -> Result<bool, StoreError> {
        self.update(|progress| spend(&mut progress.permits, call.digest(self.session.vault())))
            .await
    }

    /// Waits until this process knows that [`Standing::stop`] is set, or that it is not.
    pub async fn until_stopped_is(&self, stopped: bool) {
        loop {
            let change = self.session.next_change();
            if self.stop().or_else(|| self.progress().refusal).is_some() == stopped {
                return;
            }
            change.await;
        }
    }

    /// Waits until every exchange under way has been charged. After `patience`, one whose client
    /// has hung up is charged without its true cost. After as long again, this gives up.
    pub async fn drain(&self, patience: Duration) {
        if tokio::time::timeout(patience, self.uncharged.closed()).await.is_err() {
            self.uncharged.send_replace(true);
            _ = tokio::time::timeout(patience, self.uncharged.closed()).await;
        }
    }

    /// Text without the session's token or its masked originals, for a log or a reason.
    pub fn conceal(&self, text: &str) -> String {
        self.session.vault().conceal(&self.token.scrub(text)).into_owned()
    }

    /// Why a policy stopped the run for good, if one has.
    pub fn stop(&self) -> Option<Objection> {
        read_stop(self.session.recall(*STOP))
    }

    fn progress(&self) -> Progress {
        Progress::read(self.session.recall(*PROGRESS))
    }

    pub(crate) async fn update<T>(
        &self,
        change: impl Fn(&mut Progress) -> T,
    ) -> Result<T, StoreError> {
        let transaction = Transaction::new(&self.session);
        transaction.run(|| async { Ok(Judge::new(self, &transaction).update(&change)) }).await
    }

    /// Judges an event of the run, and makes a change to its progress in the same commit.
    async fn admit<T>(
        &self,
        event: Event,
        change: impl Fn(&Ruling, &mut Progress) -> T,
    ) -> Result<(Ruling, T), Objection> {
        let (event, occasion) =
            (Arc::new(event), self.route.get().map(Route::occasion).unwrap_or_default());
        let transaction = Transaction::new(&self.session);
        let judge = Judge::new(self, &transaction);
        let judged = transaction.run(|| async {
            let ruling = judge.rule(Arc::clone(&event), &occasion, &|_| ()).await?;
            let changed = judge.update(|progress| change(&ruling, progress));
            Ok((ruling, changed))
        });
        match Box::pin(judged).await {
            Ok(judged) => judged.0.denial.clone().or_else(|| self.stop()).map_or(Ok(judged), Err),
            Err(error) => Err(self.session.unrecorded(&event, &error)),
        }
    }

    /// Keeps [`Self::drain`] waiting until the result is dropped.
    pub(crate) fn open_exchange(&self) -> watch::Receiver<bool> {
        self.uncharged.subscribe()
    }

    /// Notes how an exchange has ended.
    pub(crate) async fn note_end(&self, failure: Option<&Failure>) {
        *self.unsaved_failure.lock() = None;
        let Some(failure) = failure else { return };
        if !matches!(failure, Failure::Refused(_)) {
            tracing::warn!("a model request failed: {:?}", failure.to_string());
        }
        let noting = self.update(|progress| match failure {
            Failure::Refused(objection) => progress.refusal = Some(objection.clone()),
            _ => progress.failure = Some(failure.to_string()),
        });
        if self.route.get().is_some() && Box::pin(noting).await.is_err() {
            *self.unsaved_failure.lock() = Some(failure.to_string());
        }
    }
}
