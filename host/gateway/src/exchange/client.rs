//! The agent's end of an exchange.

use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use axum::body::Body;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE, HOST};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use checkrein_engine::Question;
use checkrein_model::json::Malformed;
use checkrein_model::{Vault, headline};
use checkrein_wire::mask::Restorer;
use checkrein_wire::{Relay, Wire, notice};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep_until};

use crate::error::ExchangeError;

/// For this many intervals the status is held back, so that an error can still have its own.
const INTERVALS_BEFORE_COMMITTING: u32 = 6;
/// After this many keep-alives in a row, a wait for a decision counts as long.
const LONG_HOLD: u32 = 48;
/// How many writes may wait for a slow client before the provider is made to wait too.
const BACKLOG: usize = 16;
/// A question that is answered sooner than this, as by a program, gets no notice.
const NOTICE_DELAY: Duration = Duration::from_secs(2);

/// What the client is kept waiting for.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Decision,
    Provider,
}

enum Output {
    Whole(Response),
    Events(String),
}

pub struct Client {
    wire: Wire,
    sender: mpsc::Sender<Output>,
    pub restorer: Restorer,
    interval: Duration,
    /// When the next keep-alive is due.
    due: Instant,
    /// How many keep-alives have followed the last event.
    keep_alives: u32,
    /// Whether the status 200 has been sent.
    committed: bool,
    /// The questions to tell the client's user about, and the server's name as they know it.
    questions: Option<(mpsc::UnboundedReceiver<Question>, String)>,
}

impl Client {
    /// Also returns the response. Dropping that future, or the response's body, is a hang-up.
    pub fn new(
        wire: Wire,
        interval: Duration,
        vault: &Arc<Vault>,
    ) -> (Self, impl Future<Output = Response> + use<>) {
        let (sender, receiver) = mpsc::channel(BACKLOG);
        let due = Instant::now() + interval * INTERVALS_BEFORE_COMMITTING;
        let restorer = Restorer::new(wire, vault);
        (
            Self {
                wire,
                sender,
                restorer,
                interval,
                due,
                keep_alives: 0,
                committed: false,
                questions: None,
            },
            respond(wire, receiver),
        )
    }

    /// Whether nothing has been sent yet.
    pub fn is_waiting_for_status(&self) -> bool {
        !self.committed
    }

    /// Each question that is sent to the result is told in the stream, unless it is answered at once.
    pub fn announce_questions(&mut self, headers: &HeaderMap) -> mpsc::UnboundedSender<Question> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let host = headers.get(HOST).and_then(|it| it.to_str().ok()).unwrap_or("your server");
        self.questions = Some((receiver, host.into()));
        sender
    }

    pub fn hung_up(&self) -> impl Future<Output = ()> + use<> {
        let sender = self.sender.clone();
        async move { sender.closed().await }
    }

    /// Awaits `work`, and keeps the stream alive meanwhile if there is one.
    pub async fn wait<T>(
        &mut self,
        relay: Option<&mut Box<dyn Relay>>,
        reason: Wait,
        work: impl Future<Output = T>,
    ) -> T {
        let Some(relay) = relay else { return work.await };
        let mut work = pin!(work);
        // Most waits are over at once, and a timer costs more than they do.
        if let Poll::Ready(result) = poll_fn(|cx| Poll::Ready(work.as_mut().poll(cx))).await {
            if Instant::now() >= self.due {
                self.send_keep_alive(relay.as_mut(), reason);
            }
            return result;
        }
        let mut pending: Option<(String, Instant)> = None;
        loop {
            tokio::select! {
                biased;
                () = sleep_until(self.due) => self.send_keep_alive(relay.as_mut(), reason),
                result = &mut work => return result,
                text = next_notice(&mut self.questions) => pending = Some((text, Instant::now() + NOTICE_DELAY)),
                () = sleep_until(pending.as_ref().map_or(self.due, |(_, due)| *due)), if pending.is_some() => {
                    if let (Some((text, _)), Ok(room)) = (pending.take(), self.sender.try_reserve()) {
                        room.send(Output::Events(self.restorer.renumber(relay.notice(&text))));
                        tracing::debug!("the client was told that a question waits");
                        self.committed = true;
                    }
                }
            }
        }
    }

    /// A client with a backlog needs no keep-alive, and must not hold up a decision.
    fn send_keep_alive(&mut self, relay: &mut dyn Relay, reason: Wait) {
        if let Ok(room) = self.sender.try_reserve() {
            let long_hold = reason == Wait::Decision && self.keep_alives >= LONG_HOLD;
            room.send(Output::Events(self.restorer.renumber(relay.keep_alive(long_hold))));
            if long_hold && self.keep_alives == 2 * LONG_HOLD {
                tracing::debug!("a request has waited long for a verdict");
            }
            self.keep_alives = self.keep_alives.saturating_add(1);
            self.committed = true;
        }
        self.due = Instant::now() + self.interval;
    }

    /// Sends events. The first call sends the status, even with no events.
    pub async fn send(&mut self, events: String) -> Result<(), Malformed> {
        if events.is_empty() && self.committed {
            return Ok(());
        }
        let events = self.restorer.restore(events)?;
        self.put(Output::Events(events)).await;
        self.committed = true;
        self.keep_alives = 0;
        self.due = Instant::now() + self.interval;
        Ok(())
    }

    /// Sends a comment of the gateway's own between two events, unless it is empty.
    pub async fn announce(&mut self, comment: String) {
        if !comment.is_empty() {
            self.put(Output::Events(comment)).await;
            self.committed = true;
        }
    }

    /// Sends a reply that is not streamed.
    pub async fn answer(&self, json: String) {
        self.put(Output::Whole(([(CONTENT_TYPE, "application/json")], json).into_response())).await;
    }

    pub async fn fail(&mut self, relay: Option<Box<dyn Relay>>, failure: &ExchangeError) {
        let output = match relay.filter(|_| self.committed || failure.belongs_in_stream(self.wire))
        {
            Some(mut relay) => {
                Output::Events(self.restorer.renumber(relay.fail(&failure.report(self.wire))))
            }
            None => Output::Whole(failure.response(self.wire)),
        };
        self.put(output).await;
    }

    async fn put(&self, output: Output) {
        // It fails only after a hang-up, which `hung_up` reports.
        let _ = self.sender.send(output).await;
    }
}

/// What waits, and where to answer it.
async fn next_notice(
    questions: &mut Option<(mpsc::UnboundedReceiver<Question>, String)>,
) -> String {
    let Some((questions, host)) = questions else { return std::future::pending().await };
    let Some(question) = questions.recv().await else { return std::future::pending().await };
    let (what, id) = (
        headline(&question.event, question.action.as_deref()),
        checkrein_model::prefix(&question.id, 8),
    );
    let why = question.summary().reason;
    notice::write(&format!(
        "{what}. {} Answer in the console at {host}, or run `checkrein approvals accept {id}` or `decline {id}`.",
        checkrein_model::prefix(&why, 500)
    ))
}

async fn respond(wire: Wire, mut receiver: mpsc::Receiver<Output>) -> Response {
    let first = match receiver.recv().await {
        Some(Output::Whole(response)) => return response,
        Some(Output::Events(events)) => events,
        None => {
            let message = "the gateway failed, and released nothing. See its log.";
            return ExchangeError::new(StatusCode::INTERNAL_SERVER_ERROR, "internal", message)
                .response(wire);
        }
    };
    let rest = stream::unfold(receiver, |mut receiver| async move {
        let Output::Events(events) = receiver.recv().await? else { return None };
        Some((events, receiver))
    });
    let body = Body::from_stream(stream::iter([first]).chain(rest).map(Ok::<_, Infallible>));
    ([(CONTENT_TYPE, "text/event-stream"), (CACHE_CONTROL, "no-cache")], body).into_response()
}
