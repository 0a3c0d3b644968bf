//! Deciding events for which no connection waits, and ending approvals that nobody is waiting on.

use std::sync::Arc;
use std::time::Duration;

use checkrein_api::DecisionResponse;
use checkrein_engine::{Answer, Answered, ChainDecision, Consent, EventContext, OpenError, joined};
use checkrein_gateway::GatewaySession;
use checkrein_model::{Decision, Event, Json, Objection, TraceParent};
use checkrein_store::{ApprovalRecord, ApprovalStatus, StoreError};
use serde::{Deserialize, Serialize};

use super::approver::reply;
use crate::Server;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

/// An event, with all that is needed to decide it again.
pub struct PendingEvent {
    pub event: Arc<Event>,
    pub model: Option<String>,
    pub trace: Option<TraceParent>,
    /// The question that has been asked about it, if one has.
    pub answered: Option<Answered>,
}

/// A [`PendingEvent`] as it is stored with its question.
#[derive(Serialize, Deserialize)]
struct StoredEvent {
    event: Json,
    model: Option<String>,
    consent: Consent,
}

impl Server {
    /// Decides an event without waiting for a person. A question is stored before its id is given
    /// out. It fails if the token with this id has been revoked.
    pub(crate) async fn decide_event(
        &self,
        gateway_session: &GatewaySession,
        token: Option<String>,
        pending: PendingEvent,
    ) -> Result<DecisionResponse, StoreError> {
        let (session, event) = (gateway_session.session(), pending.event);
        let catalog = Some(self.gateway.catalog());
        let event_context = EventContext {
            model: pending.model,
            catalog,
            trace: pending.trace,
            ..EventContext::default()
        };
        let chain_decision = match gateway_session
            .decide(token, &event, &event_context, pending.answered.as_ref())
            .await
        {
            Ok(chain_decision) => chain_decision,
            Err(error @ (StoreError::Revoked | StoreError::Ended)) => return Err(error),
            Err(error) => {
                return Ok(DecisionResponse::objecting(
                    Decision::Deny,
                    session.deny_unrecorded(&event, &error),
                ));
            }
        };
        if let ChainDecision::Asked(question) = &chain_decision {
            let stored = StoredEvent {
                event: event.to_json(),
                model: event_context.model,
                consent: question.consent.clone(),
            };
            let stored = Json::of(&stored).as_str().into();
            if !Box::pin(
                self.approval_queue.add_question(&session.conceal_question(question), Some(stored)),
            )
            .await?
            {
                let refusal =
                    question.refusal(&Answer::TooManyPending.refusal().unwrap_or_default());
                return Ok(DecisionResponse::from(
                    &Box::pin(session.refuse(&question.event, refusal)).await,
                ));
            }
        }
        Ok((&chain_decision).into())
    }

    /// Gives an answered or lapsed approval its final decision, unless another task or process is
    /// doing so.
    pub(crate) async fn conclude(&self, id: &str) -> Result<(), StoreError> {
        if !self.approval_queue.claim(id) {
            return Ok(());
        }
        let concluded = async {
            if !self.store.claim_approval(id.into()).await? {
                return Ok(());
            }
            self.approval_queue.close_unanswered(id, ApprovalStatus::Expired).await?;
            match self.store.approval(id.into()).await?.filter(|record| record.outcome.is_none()) {
                Some(record) => self.approval_queue.close(id, &self.decide(&record).await?).await,
                None => Ok(()),
            }
        };
        let concluded = concluded.await;
        self.approval_queue.release(id);
        concluded
    }

    async fn decide(&self, record: &ApprovalRecord) -> Result<DecisionResponse, StoreError> {
        let gateway_session = match self.gateway_session(&record.session).await {
            Ok(gateway_session) => gateway_session,
            Err(OpenError::Store(error @ StoreError::Database(_))) => return Err(error),
            Err(error) => {
                return Ok(DecisionResponse::objecting(
                    Decision::Deny,
                    Objection::by_host(format!("{error}.")),
                ));
            }
        };
        let asked = joined(&record.shown.asks);
        let mut reply = record.answer.as_ref().map_or(Answer::Expired, reply);
        let stored = record
            .private
            .as_deref()
            .and_then(|bytes| serde_json::from_slice::<StoredEvent>(bytes).ok());
        let stored = stored.and_then(|it| {
            Some((Arc::new(Event::from_json(&it.event).ok()?), it.model, it.consent))
        });
        if stored.is_none() && reply.refusal().is_none() {
            // The question was approved, but the connection that waited for it ended with an
            // earlier process.
            reply = Answer::Withdrawn;
        }
        let Ok(shown) = Event::from_json(&record.shown.event).map(Arc::new) else {
            return Ok(DecisionResponse::objecting(
                Decision::Deny,
                asked.because("its event cannot be read"),
            ));
        };
        let (event, model, mut consent) =
            stored.unwrap_or_else(|| (Arc::clone(&shown), None, Consent::default()));
        record.answer.iter().flat_map(|it| &it.message).for_each(|it| consent.add_note(it));
        let answered = Some(Answered { event: shown, asked, consent, reply });
        let mut answer = match self
            .decide_event(
                &gateway_session,
                None,
                PendingEvent { event, model, trace: None, answered },
            )
            .await
        {
            Err(ended @ StoreError::Ended) => {
                DecisionResponse::objecting(Decision::Deny, Objection::by_host(format!("{ended}.")))
            }
            result => result?,
        };
        answer
            .data
            .iter_mut()
            .for_each(|data| gateway_session.session().vault().conceal_json(data));
        Ok(answer)
    }
}

/// Ends approvals that lapse, and those that an earlier process left half answered.
pub async fn sweep(server: Arc<Server>) {
    loop {
        for id in server.store.due_approvals(server.store.clock().now()).await.unwrap_or_default() {
            if let Err(error) = server.conclude(&id).await {
                tracing::error!("an approval could not be ended: {error}");
            }
        }
        tokio::time::sleep(SWEEP_INTERVAL).await;
    }
}
