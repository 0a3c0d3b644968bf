//! Deciding events for which no connection waits, and ending approvals that nobody is waiting on.

use std::sync::Arc;
use std::time::Duration;

use checkrein_api::Answer;
use checkrein_engine::{Consent, Finding, Occasion, OpenError, Reply, joined};
use checkrein_gateway::Tenant;
use checkrein_model::{Decision, Event, Json, Objection};
use checkrein_store::{ApprovalRecord, ApprovalStatus, StoreError};
use serde::{Deserialize, Serialize};

use super::overseer::reply;
use crate::Server;

const SWEEP_INTERVAL: Duration = Duration::from_millis(500);

/// An event, with all that is needed to hear it again.
pub struct Case {
    pub event: Event,
    pub model: Option<String>,
    pub consent: Consent,
}

/// A case as it is stored.
#[derive(Serialize, Deserialize)]
struct StoredCase {
    event: Json,
    model: Option<String>,
    consent: Consent,
}

impl Case {
    fn read(bytes: &[u8]) -> Option<Self> {
        let StoredCase { event, model, consent } = serde_json::from_slice(bytes).ok()?;
        Some(Self { event: Event::from_json(&event).ok()?, model, consent })
    }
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
        let (session, event) = (tenant.session(), Arc::new(case.event));
        let catalog = Some(self.gateway.catalog());
        let occasion = Occasion { model: case.model, catalog, ..Occasion::default() };
        let finding = match tenant.consider(token, &event, &occasion, &case.consent).await {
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
        let reply = record.answer.as_ref().map_or(Reply::Expired, reply);
        // A yes releases nothing if its connection ended with an earlier process.
        let case =
            record.private.as_deref().and_then(Case::read).filter(|_| reply.refusal().is_none());
        if let Some(mut case) = case {
            if reply == Reply::ApprovedForSession {
                case.consent = case.consent.lasting();
            }
            let mut answer = match self.hear(&tenant, None, case).await {
                Err(ended @ StoreError::Ended) => {
                    Answer::objecting(Decision::Deny, Objection::by_host(format!("{ended}.")))
                }
                heard => heard?,
            };
            answer.data.iter_mut().for_each(|data| tenant.session().vault().conceal_json(data));
            return Ok(answer);
        }
        let why = reply.refusal().or(Reply::Withdrawn.refusal()).unwrap_or_default();
        let objection = joined(&record.shown.asks).because(why);
        if let Ok(event) = Event::from_json(&record.shown.event) {
            tenant.session().refuse(&event.into(), objection.clone()).await;
        }
        Ok(Answer::objecting(Decision::Deny, objection))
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
