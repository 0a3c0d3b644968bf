//! One session as the gateway knows it.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use checkrein_engine::{EventContext, Session};
use checkrein_model::{Digest, Objection, Secret};
use parking_lot::Mutex;
use tokio::sync::watch;

use crate::claims::Claims;
use crate::concealer::Concealer;
use crate::estimate::Estimator;
use crate::fingerprint::ResultCache;
use crate::progress::{PROGRESS, Progress, RunStatus, STOP, read_stop};
use crate::{Providers, Route};

/// Who a request is from, as a layer over the routes has found.
#[derive(Clone)]
pub struct CallerSession {
    /// Its session.
    pub gateway_session: Arc<GatewaySession>,
    /// The id of its token, which must still be valid when its decisions are committed.
    pub token: Option<String>,
}

/// A session that the gateway has admitted. All that a later request depends on is in the session's
/// memos, so this can be made anew at any time, in any process.
pub struct GatewaySession {
    pub(crate) session: Arc<Session>,
    /// The model of a run. Bare names in its requests stay with that provider.
    pub(crate) route: OnceLock<Route>,
    pub(crate) claims: Claims,
    pub(crate) estimator: Estimator,
    pub(crate) concealer: Concealer,
    /// Caches the memo keys of long parts, so that each is hashed once.
    pub(crate) keys: ResultCache<Digest>,
    token: Secret,
    /// The last exchange's error, if the store could not take it.
    pub(crate) unsaved_failure: Mutex<Option<String>>,
    /// Each exchange holds a receiver until it has been charged. True tells it to wait no longer.
    uncharged: watch::Sender<bool>,
}

impl GatewaySession {
    /// How long a reply that a run's agent has walked away from gets to report its cost.
    pub const DRAIN_TIMEOUT: Duration = Duration::from_secs(2);

    /// Wraps a session. `route` is the model of its run, if it has one.
    pub fn new(session: Arc<Session>, route: Option<Route>) -> Self {
        Self {
            session,
            route: route.map(OnceLock::from).unwrap_or_default(),
            claims: Claims::default(),
            estimator: Estimator::default(),
            concealer: Concealer::default(),
            keys: ResultCache::default(),
            token: Secret::token(),
            unsaved_failure: Mutex::default(),
            uncharged: watch::Sender::default(),
        }
    }

    /// Takes on the model of a run that began in another process.
    pub fn recall_route(&self, providers: &Providers) {
        if let (None, Some((model, wire))) = (self.route.get(), self.progress().run) {
            providers
                .route(&model, &[wire])
                .into_iter()
                .for_each(|route| _ = self.route.set(route));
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

    /// How the run has gone so far.
    pub fn run_status(&self) -> RunStatus {
        let Progress { answer, refusal, failure, replies, .. } = self.progress();
        RunStatus {
            answer: answer.map(|it| self.session.vault().restore(&it).into_owned()),
            stop: self.stop().or(refusal),
            failure: self.unsaved_failure.lock().clone().or(failure),
            replies,
        }
    }

    /// Waits until this process knows that [`RunStatus::stop`] is set, or that it is not.
    pub async fn wait_for_stop_state(&self, stopped: bool) {
        loop {
            let change = self.session.next_change();
            if self.stop().or_else(|| self.progress().refusal).is_some() == stopped {
                return;
            }
            change.await;
        }
    }

    /// Waits until every exchange under way has been charged. After `max_wait`, one whose client
    /// has hung up is charged without its true cost. After as long again, this gives up.
    pub async fn drain(&self, max_wait: Duration) {
        if tokio::time::timeout(max_wait, self.uncharged.closed()).await.is_err() {
            self.uncharged.send_replace(true);
            _ = tokio::time::timeout(max_wait, self.uncharged.closed()).await;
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

    /// The context of an event that no model request raises. It names the run's model, if there is one.
    pub(crate) fn event_context(&self) -> EventContext {
        self.route.get().map(Route::event_context).unwrap_or_default()
    }

    fn progress(&self) -> Progress {
        Progress::read(self.session.recall(*PROGRESS))
    }

    /// Keeps [`Self::drain`] waiting until the result is dropped.
    pub(crate) fn open_exchange(&self) -> watch::Receiver<bool> {
        self.uncharged.subscribe()
    }
}
