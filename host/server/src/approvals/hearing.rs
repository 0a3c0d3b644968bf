//! Deciding events for which no connection waits, and ending approvals that nobody is waiting on.

use std::sync::Arc;
use std::time::Duration;

use checkrein_api::Answer;
use checkrein_engine::{Answered, Consent, Finding, Occasion, OpenError, Reply, joined};
use checkrein_gateway::Tenant;
use checkrein_model::{Decision, Event, Json, Objection};
use checkrein_store::{ApprovalRecord, ApprovalStatus, StoreError};
use serde::{Deserialize, Serialize};

use super::approver::reply;
use crate::Server;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

/// An event, with all that is needed to hear it again.
pub struct Case {
    pub event: Arc<Event>,
    pub model: Option<String>,
    /// The question that has been asked about it, if one has.
    pub answered: Option<Answered>,
}

/// A case as it is stored.
#[derive(Serialize, Deserialize)]
struct StoredCase {
    event: Json,
    model: Option<String>,
    consent: Consent,
}

impl Server {
    /// Answers at once. A question is stored before its id is given out. It fails if the token with
    /// this id has been revoked.
    pub(crate) async fn hear(
        &self,
        tenant: &Tenant,
        token: Option<String>,
        case: Case,
    ) -> Result<Answer, StoreError> {
        let (session, event) = (tenant.session(), case.event);
        let catalog = Some(self.gateway.catalog());
        let occasion = Occasion { model: case.model, catalog, ..Occasion::default() };
        let finding = match tenant.decide(token, &event, &occasion, case.answered.as_ref()).await {
            Ok(finding) => finding,
            Err(error @ (StoreError::Revoked | StoreError::Ended)) => return Err(error),
            Err(error) => {
                return Ok(Answer::objecting(Decision::Deny, session.unrecorded(&event, &error)));
            }
        };
        if let Finding::Asked(question) = &finding {
            let case = StoredCase {
                event: event.to_json(),
                model: occasion.model,
                consent: question.consent.clone(),
            };
            let case = Json::of(&case).as_str().into();
            if !Box::pin(self.desk.file(&session.conceal_question(question), Some(case))).await? {
                let refusal = question.refusal(Reply::Crowded.refusal().unwrap_or_default());
                return Ok(Answer::from(&Box::pin(session.refuse(&question.event, refusal)).await));
            }
        }
        Ok((&finding).into())
    }

    /// Gives an answered or lapsed approval its final decision, unless another task or process is
    /// doing so.
    pub(crate) async fn conclude(&self, id: &str) -> Result<(), StoreError> {
        if !self.desk.claim(id) {
            return Ok(());
        }
        let concluded = async {
            if !self.store.claim_approval(id.into()).await? {
                return Ok(());
            }
            self.desk.lapse(id, ApprovalStatus::Expired).await?;
            match self.store.approval(id.into()).await?.filter(|record| record.outcome.is_none()) {
                Some(record) => self.desk.close(id, &self.decide(&record).await?).await,
                None => Ok(()),
            }
        };
        let concluded = concluded.await;
        self.desk.release(id);
        concluded
    }

    async fn decide(&self, record: &ApprovalRecord) -> Result<Answer, StoreError> {
        let tenant = match self.tenant(&record.session).await {
            Ok(tenant) => tenant,
            Err(OpenError::Store(error @ StoreError::Database(_))) => return Err(error),
            Err(error) => {
                return Ok(Answer::objecting(
                    Decision::Deny,
                    Objection::by_host(format!("{error}.")),
                ));
            }
        };
        let asked = joined(&record.shown.asks);
        let mut reply = record.answer.as_ref().map_or(Reply::Expired, reply);
        let stored = record
            .private
            .as_deref()
            .and_then(|bytes| serde_json::from_slice::<StoredCase>(bytes).ok());
        let stored = stored.and_then(|it| {
            Some((Arc::new(Event::from_json(&it.event).ok()?), it.model, it.consent))
        });
        if stored.is_none() && reply.refusal().is_none() {
            // The connection that waited for this yes ended with an earlier process.
            reply = Reply::Withdrawn;
        }
        let Ok(shown) = Event::from_json(&record.shown.event).map(Arc::new) else {
            return Ok(Answer::objecting(
                Decision::Deny,
                asked.because("its event cannot be read"),
            ));
        };
        let (event, model, consent) =
            stored.unwrap_or_else(|| (Arc::clone(&shown), None, Consent::default()));
        let answered = Some(Answered { event: shown, asked, consent, reply });
        let mut answer = match self.hear(&tenant, None, Case { event, model, answered }).await {
            Err(ended @ StoreError::Ended) => {
                Answer::objecting(Decision::Deny, Objection::by_host(format!("{ended}.")))
            }
            heard => heard?,
        };
        answer.data.iter_mut().for_each(|data| tenant.session().vault().conceal_json(data));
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
