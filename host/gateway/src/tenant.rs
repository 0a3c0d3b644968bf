//! One session as the gateway knows it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use checkrein_engine::{Occasion, Session, StoreError};
use checkrein_model::{
    Destination, Digest, Directives, Event, EventData, Objection, Origin, Request, Ruling, Secret,
    ToolCall, TurnEnd, TurnStart,
};
use futures_util::FutureExt;
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::Route;
use crate::estimate::Estimator;
use crate::failure::Failure;
use crate::judge::Memos;
use crate::progress::{Pending, Record, Sequel, Standing};

fn stop_key() -> Digest {
    Digest::of("stop")
}

/// A session that the gateway has admitted.
pub struct Tenant {
    pub(crate) session: Arc<Session>,
    /// The model of a run. Bare names in its requests stay with that provider.
    pub(crate) route: OnceLock<Route>,
    pub(crate) memos: Memos,
    pub(crate) estimator: Estimator,
    /// The turn in which a model that a policy chose has failed.
    pub(crate) unrouted_turn: Mutex<Option<String>>,
    token: Secret,
    record: watch::Sender<Record>,
    pending: Mutex<Pending>,
    /// Each exchange holds a receiver until it has been charged. True tells it to wait no longer.
    uncharged: watch::Sender<bool>,
}

impl Tenant {
    /// How long a reply that a run's agent has walked away from gets to report its cost.
    pub const DRAIN_PATIENCE: Duration = Duration::from_secs(2);

    pub(crate) fn new(session: Arc<Session>, route: Option<Route>) -> Self {
        Self {
            memos: Memos::new(Arc::clone(&session)),
            estimator: Estimator::default(),
            session,
            route: route.map(OnceLock::from).unwrap_or_default(),
            unrouted_turn: Mutex::default(),
            token: Secret::token(),
            record: watch::Sender::default(),
            pending: Mutex::default(),
            uncharged: watch::Sender::default(),
        }
    }

    /// A tenant for a session that a server authenticates by itself. A stop still holds.
    pub async fn resume(session: Arc<Session>) -> Result<Self, StoreError> {
        let tenant = Self::new(session, None);
        tenant.recall_stop().await?;
        Ok(tenant)
    }

    /// Takes on a stop that another process has recorded.
    pub async fn recall_stop(&self) -> Result<(), StoreError> {
        if let Some(stored) = self.session.recall(stop_key()).await? {
            let stop = serde_json::from_str(&stored)
                .unwrap_or(Objection::by_host("The session was stopped."));
            self.record.send_modify(|record| _ = record.stop.get_or_insert(stop));
        }
        Ok(())
    }

    /// Makes this the model of the session's run. Returns false if it has one already.
    pub fn keep_to(&self, route: Route) -> bool {
        self.route.set(route).is_ok()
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
        let command =
            event.tool_call().and_then(|start| start.arguments.get("test_command")?.as_str());
        if let Some(command) = command {
            self.session.screen(command.into()).await?;
        }
        Ok(self.admit(event).await?.versions)
    }

    /// Judges a prompt that came from outside the sandbox, and returns it as the policies left it.
    /// The first user text that equals it is not judged again.
    pub async fn prompt(&self, text: &str) -> Result<String, Objection> {
        let data = EventData::Request(Request { user_content: text.into(), ..Request::default() });
        let ruling = self.admit(Event { origin: Origin::User, data }).await?;
        let text = ruling.event.texts().concat();
        self.pending.lock().prompts.push(text.trim().into());
        Ok(text)
    }

    /// Judges a connection that the agent wants to make.
    pub async fn connect(&self, to: Destination) -> Result<(), Objection> {
        self.admit(Event::from_agent(EventData::Network(to))).await.map(drop)
    }

    /// How the run has gone so far.
    pub fn standing(&self) -> Standing {
        let record = self.record.borrow();
        let stop = record.stop.clone().or_else(|| record.standing.stop.clone());
        Standing { stop, ..record.standing.clone() }
    }

    /// Judges the start of a turn, which inherits no answer and no count of replies.
    pub async fn start_turn(&self, start: TurnStart) -> Result<(), Objection> {
        self.record.send_modify(|record| {
            (record.standing.answer, record.standing.replies) = (None, 0);
            record.answer_had_tools = false;
        });
        self.admit(Event { origin: Origin::User, data: EventData::TurnStart(start) })
            .await
            .map(drop)
    }

    /// Judges the end of a turn.
    pub async fn end_turn(&self, end: TurnEnd) -> Result<Sequel, Objection> {
        let ruling =
            self.admit(Event { origin: Origin::User, data: EventData::TurnEnd(end) }).await?;
        let prompt = self.pending.lock().another_turn.take();
        Ok(Sequel { answer: ruling.event.texts().concat(), prompt })
    }

    /// Spends the permit for exactly this call, if there is one.
    pub fn spend_permit(&self, call: &ToolCall) -> bool {
        let (digest, permits) =
            (call.digest(self.session.vault()), &mut self.pending.lock().permits);
        permits.iter().position(|it| *it == digest).map(|at| permits.swap_remove(at)).is_some()
    }

    /// Waits until [`Standing::stop`] is set, or until it is not.
    pub async fn until_stopped_is(&self, stopped: bool) {
        let is_so =
            |record: &Record| (record.stop.is_some() || record.standing.stop.is_some()) == stopped;
        // It fails only if the sender is gone, and `self` holds that.
        _ = self.record.subscribe().wait_for(is_so).await;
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

    /// Judges something that the agent or the model did.
    pub(crate) async fn judge(&self, data: EventData, occasion: &Occasion) -> Ruling {
        self.rule(Event::from_agent(data), occasion).await
    }

    async fn admit(&self, event: Event) -> Result<Ruling, Objection> {
        let occasion = self.route.get().map(Route::occasion).unwrap_or_default();
        let ruling = self.rule(event, &occasion).await;
        ruling.denial.clone().or_else(|| self.stop()).map_or(Ok(ruling), Err)
    }

    pub(crate) async fn rule(&self, event: Event, occasion: &Occasion) -> Ruling {
        // Boxed, because the engine's future is large and every exchange would hold several.
        let ruling = self.session.judge(event, occasion).boxed().await;
        self.heed(&ruling.directives).await;
        ruling
    }

    /// Keeps what a ruling leaves for later requests.
    pub async fn heed(&self, directives: &Directives) {
        self.pending.lock().take_in(directives);
        let Some(stop) = directives.stop.as_ref().filter(|_| self.stop().is_none()) else { return };
        self.record.send_modify(|record| _ = record.stop.get_or_insert(stop.clone()));
        if let Err(error) =
            self.session.remember(stop_key(), serde_json::json!(stop).to_string()).await
        {
            tracing::error!(session = %self.session.id(), "a stop will not outlast this process: {error}");
        }
    }

    /// Why a policy stopped the run for good, if one has.
    pub fn stop(&self) -> Option<Objection> {
        self.record.borrow().stop.clone()
    }

    /// The permit lapses with the next request.
    pub(crate) fn issue_permit(&self, call: &ToolCall) {
        self.pending.lock().permits.push(call.digest(self.session.vault()));
    }

    /// Whether this is a prompt that was judged before the agent got it. Each counts once.
    pub(crate) fn claim_prompt(&self, text: &str) -> bool {
        let prompts = &mut self.pending.lock().prompts;
        let found = prompts.iter().position(|prompt| prompt == text.trim());
        found.map(|index| prompts.remove(index)).is_some()
    }

    /// The reminders for a request. A side request, such as for a title, would waste them.
    pub(crate) fn take_reminders(&self, offers_tools: bool) -> Vec<String> {
        let mut pending = self.pending.lock();
        pending.agent_has_tools |= offers_tools;
        let is_side_request = pending.agent_has_tools && !offers_tools;
        if is_side_request { Vec::new() } else { std::mem::take(&mut pending.reminders) }
    }

    /// Keeps [`Self::drain`] waiting until the result is dropped.
    pub(crate) fn open_exchange(&self) -> watch::Receiver<bool> {
        self.uncharged.subscribe()
    }

    pub(crate) fn note_admission(&self) {
        self.pending.lock().permits.clear();
        self.record.send_modify(|record| record.standing.stop = None);
    }

    pub(crate) fn note_failure(&self, failure: &Failure) {
        if !matches!(failure, Failure::Refused(_)) {
            tracing::warn!("a model request failed: {:?}", failure.to_string());
        }
        self.record.send_modify(|record| match failure {
            Failure::Refused(objection) => record.standing.stop = Some(objection.clone()),
            _ => record.standing.failure = Some(failure.to_string()),
        });
    }

    pub(crate) fn note_reply(&self, answer: Option<String>, offered_tools: bool) {
        self.record.send_modify(|record| {
            record.standing.replies += 1;
            record.standing.failure = None;
            if answer.is_some() && (offered_tools || !record.answer_had_tools) {
                record.standing.answer = answer;
                record.answer_had_tools = offered_tools;
            }
        });
    }
}
