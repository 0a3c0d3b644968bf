//! One request, from the agent to the provider and back.

mod billing;
mod budget;
mod choose;
mod client;
mod dispatch;
mod intake;
mod prepare;
mod stored;
mod worst_case;

use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::Response;
use checkrein_config::GatewaySettings;
use checkrein_engine::Transaction;
use checkrein_model::json::Edits;
use checkrein_model::{Phase, Setting, TRACE_HEADER, TraceParent};
use checkrein_wire::{Choice, Conversation, Operation, Relay, Wire};
use futures_util::stream::BoxStream;
use futures_util::{FutureExt, StreamExt, TryStreamExt};
use parking_lot::Mutex;
use tokio::sync::watch;

pub(crate) use self::billing::{AttemptEnd, Billing};
use self::choose::Candidates;
use self::client::{Client, Wait};
use self::dispatch::NewRelay;
pub(crate) use self::dispatch::{Dispatch, OpenedReply};
use self::intake::Intake;
use crate::error::ExchangeError;
use crate::judge::{Judge, JudgedRequest, ReplyContext, judge_reply, policy_tools};
use crate::{ANNOUNCE_HEADER, GatewaySession, Providers, ReleasedCall, Route, body};

/// Events that have arrived together go out in one write of about this size at most.
const MAX_WRITE_BYTES: usize = 64 << 10;

/// A request that a provider is answering.
struct SentRequest {
    route: Route,
    opened: OpenedReply,
    added_policy_tools: bool,
    holds_text: bool,
}

/// An authenticated request that has been read.
pub struct Exchange {
    pub providers: Arc<Providers>,
    pub settings: GatewaySettings,
    pub gateway_session: Arc<GatewaySession>,
    /// The id of the token that it came with, if that is stored.
    pub token: Option<String>,
    /// The wire that the request came in. The provider's is that of each [`Route`].
    pub client_wire: Wire,
    pub operation: Operation,
    pub head: Parts,
    pub body: String,
}

impl Exchange {
    /// Runs the exchange in a task of its own, which outlives a hang-up for long enough to charge.
    pub async fn start(self) -> Response {
        let keep_alive = Duration::from_secs_f64(self.settings.keep_alive_seconds);
        let (client, response) =
            Client::new(self.client_wire, keep_alive, self.gateway_session.session.vault());
        let stop_waiting = self.gateway_session.open_exchange();
        let (session, is_large) =
            (Arc::clone(&self.gateway_session.session), self.body.len() > body::LARGE);
        let work = Box::pin(self.run(client, stop_waiting));
        match is_large {
            true => tokio::spawn(async move {
                session.engine().run_heavy(&session.record().user, work).await
            }),
            false => tokio::spawn(work),
        };
        response.await
    }

    async fn run(self, mut client: Client, mut stop_waiting: watch::Receiver<bool>) {
        let mut billing = Billing::new(&self.gateway_session.session, &self.providers);
        billing.trace =
            self.head.headers.get(TRACE_HEADER).and_then(|it| TraceParent::parse(it.as_bytes()));
        let mut relay = None;
        let (hung_up, unheld) = (client.hung_up(), billing.until_unheld());
        // Under a budget the reply is read a little longer, since its true cost comes at its end.
        let given_up = async {
            hung_up.await;
            tokio::select! {
                biased;
                () = unheld => {}
                () = tokio::time::sleep(Duration::from_secs_f64(self.settings.hang_up_grace_seconds)) => {}
                _ = stop_waiting.wait_for(|stop_waiting| *stop_waiting) => {}
            }
        };
        let outcome = tokio::select! {
            biased;
            () = given_up => None,
            outcome = self.judge_and_relay(&mut client, &mut relay, &mut billing) => Some(outcome),
        };
        if let Some(outcome) = &outcome {
            self.gateway_session.record_outcome(outcome.as_ref().err()).await;
        }
        // The error is ignored, since the engine reports a charge that fails and posts it later.
        _ = billing
            .settle(if outcome.is_some() { AttemptEnd::Failed } else { AttemptEnd::Abandoned })
            .await;
        drop(stop_waiting);
        if let Some(Err(failure)) = outcome {
            client.fail(relay, &failure).await;
        }
    }

    async fn judge_and_relay(
        &self,
        client: &mut Client,
        relay: &mut Option<Box<dyn Relay>>,
        billing: &mut Billing,
    ) -> Result<(), ExchangeError> {
        let format = self.client_wire.format();
        let (conversation, edits) = Conversation::read(self.head.uri.path(), &self.body, format)
            .map_err(ExchangeError::bad_request)?;
        if self.operation == Operation::Compaction && conversation.streamed {
            return Err(ExchangeError::bad_request(
                "it has `stream`, and a compaction is never streamed",
            ));
        }
        client.restorer.setting =
            if conversation.asks_for_json() { Setting::Json } else { Setting::Prose };

        let transaction = Transaction::for_caller(
            &self.gateway_session.session,
            self.token.clone(),
            billing.trace,
        );
        // A run shows its own questions, and a program that reads the text could not make sense of a notice.
        let is_for_a_person =
            conversation.streamed && conversation.offers_tools() && !conversation.asks_for_json();
        let listener = (is_for_a_person && self.gateway_session.route.get().is_none())
            .then(|| client.announce_questions(&self.head.headers));
        listener.iter().for_each(|it| transaction.report_questions(it.clone()));
        let mut candidates = Candidates::default();
        let SentRequest { route, opened, added_policy_tools, holds_text } = loop {
            let judge = Judge::new(&self.gateway_session, &transaction);
            let sent = self
                .send(
                    judge,
                    (&conversation, edits.clone()),
                    &mut candidates,
                    client,
                    relay,
                    billing,
                )
                .await;
            // A refusal is committed to the trail before the client is told of it.
            let sent = match sent {
                Err(failure) => {
                    Err(transaction.commit().await.map_or_else(ExchangeError::from, |()| failure))
                }
                sent => sent,
            };
            match sent {
                Err(ExchangeError::Overtaken) => transaction.restart()?,
                sent => break sent?,
            }
        };

        let transaction = Transaction::new(&self.gateway_session.session);
        listener.into_iter().for_each(|it| transaction.report_questions(it));
        let judge = Judge::new(&self.gateway_session, &transaction);
        let released = Mutex::new(Vec::new());
        let announcement = || ReleasedCall::announcement(&released.lock());
        let mut reply = ReplyContext {
            released: self.head.headers.contains_key(ANNOUNCE_HEADER).then_some(&released),
            model: &route.model,
            event_context: &self.providers.event_context(&route),
            charged: Default::default(),
            is_kept: conversation.is_kept,
            kept_as: None,
            text_is_held: holds_text || relay.is_none(),
            offered_tools: conversation.offers_tools(),
            added_policy_tools,
        };
        let continuable =
            |json: &str| conversation.is_kept.then(|| checkrein_wire::response_id(json))?;
        let charge = |billing: &mut Billing| {
            let (usage, charge) = billing.close(AttemptEnd::Finished);
            charge.into_iter().for_each(|it| transaction.charge(it));
            usage
        };
        match (opened, relay) {
            (OpenedReply::Stream { events, intake, slot }, Some(relay)) => {
                let id = &mut reply.kept_as;
                let note_id = |data: &String| *id = id.take().or_else(|| continuable(data));
                let is_translated = intake.is_translated();
                let relayed =
                    pass_on(events.inspect_ok(note_id).boxed(), intake, relay, client, billing)
                        .await;
                drop(slot);
                relayed.map_err(|failure| {
                    self.providers.scrub(&route, &self.head, failure.translated_if(is_translated))
                })?;
                let choices = relay.choices()?;
                reply.charged = charge(billing);
                self.refuse_unknown(&route, &choices)?;
                let judging = judge_reply(judge, &choices, reply);
                let releases = client.wait(Some(relay), Wait::Decision, judging).await?;
                client.announce(announcement()).await;
                client.send(relay.release(&releases)?).await?;
            }
            (OpenedReply::Whole { body, choices }, _) => {
                (reply.charged, reply.kept_as) = (charge(billing), continuable(&body));
                self.refuse_unknown(&route, &choices)?;
                let releases = judge_reply(judge, &choices, reply).await?;
                let body = self.operation.write_reply(self.client_wire, body, &releases)?;
                client.answer(announcement() + &client.restorer.whole(body)?).await;
            }
            (OpenedReply::Stream { .. }, None) => unreachable!("only a relay opens a stream"),
        }
        Ok(())
    }

    /// Judges the request, commits that with its hold, and gets a model to answer it.
    async fn send<'a>(
        &self,
        judge: Judge<'_>,
        (conversation, mut edits): (&Conversation<'a>, Edits<'a>),
        candidates: &mut Candidates,
        client: &mut Client,
        relay: &mut Option<Box<dyn Relay>>,
        billing: &mut Billing,
    ) -> Result<SentRequest, ExchangeError> {
        let format = self.client_wire.format();
        let relay_for =
            |holds_text| conversation.streamed.then(|| format.relay(conversation, holds_text));
        if relay.is_none() {
            candidates.holds_text = judge.session.wants(Phase::Response);
            *relay = relay_for(candidates.holds_text);
        }
        client.wait(relay.as_mut(), Wait::Decision, judge.transaction.enter()).await?;
        // Only now is it known which policies are in force.
        if judge.session.wants(Phase::Response) && !candidates.holds_text {
            if !client.is_waiting_for_status() {
                let message = "the policies changed while the request waited. Send it again.";
                return Err(ExchangeError::new(
                    StatusCode::SERVICE_UNAVAILABLE,
                    "policies_changed",
                    message,
                ));
            }
            (candidates.holds_text, *relay) = (true, relay_for(true));
        }
        let holds_text = candidates.holds_text;
        let new_relay: NewRelay<'_> = &|| format.relay(conversation, holds_text);
        let new_relay = conversation.streamed.then_some(new_relay);
        let added_policy_tools =
            policy_tools::add_to_request(&self.gateway_session, conversation, format, &mut edits);
        let has_login = self.head.extensions.get::<crate::Login>().is_some();
        let judging = JudgedRequest::new(
            judge,
            &self.providers,
            self.client_wire,
            has_login,
            conversation,
            edits,
        );
        let judged = client.wait(relay.as_mut(), Wait::Decision, judging).await?;
        let (route, opened) =
            self.choose(judged, candidates, new_relay, relay.as_mut(), client, billing).await?;
        Ok(SentRequest { route, opened, added_policy_tools, holds_text })
    }

    /// Refuses a reply that holds something which the client might act on, and no policy could read.
    fn refuse_unknown(&self, route: &Route, choices: &[Choice]) -> Result<(), ExchangeError> {
        let refused =
            choices.iter().find_map(|it| self.providers.first_refused(route, &it.unknown));
        refused
            .map_or(Ok(()), |name| Err(ExchangeError::not_understood(name, &route.provider, true)))
    }
}

/// Gives the client all that needs no decision, until the provider has finished.
async fn pass_on(
    mut events: BoxStream<'_, Result<String, ExchangeError>>,
    mut intake: Intake,
    relay: &mut Box<dyn Relay>,
    client: &mut Client,
    billing: &mut Billing,
) -> Result<(), ExchangeError> {
    let mut has_more = true;
    while has_more && !relay.ended() {
        let mut next = Some(client.wait(Some(relay), Wait::Provider, events.try_next()).await);
        let (mut written, mut failure) = (String::new(), None);
        while let Some(event) = next.take() {
            has_more = !matches!(event, Ok(None));
            match event.and_then(|data| {
                Ok(intake.take(data.as_deref(), relay.as_mut(), &mut billing.meter)?)
            }) {
                Ok(taken) => written += &taken,
                Err(error) => failure = Some(error),
            }
            if has_more && failure.is_none() && !relay.ended() && written.len() < MAX_WRITE_BYTES {
                next = events.try_next().now_or_never();
                if next.is_none() {
                    // The provider's connection hands on one chunk at a time, from a task of its own.
                    tokio::task::yield_now().await;
                    next = events.try_next().now_or_never();
                }
            }
        }
        if failure.is_none() || !written.is_empty() {
            client.send(written).await?;
        }
        failure.map_or(Ok(()), Err)?;
    }
    Ok(())
}
