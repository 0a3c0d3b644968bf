//! Getting one model to answer one request: holds, rate limits and retries.

use std::sync::Arc;

use axum::http::request::Parts;
use checkrein_config::GatewaySettings;
use checkrein_engine::Transaction;
use checkrein_model::BindingCap;
use checkrein_wire::{
    AskedExtras, Cause, Choice, Meter, Operation, OutputCap, ProviderWire, Relay, ReplyTranslation,
    Stored, without_encrypted_reasoning,
};

use super::budget::BudgetFit;
use super::intake::Intake;
use super::prepare::PreparedRequest;
use super::{AttemptEnd, Billing};
use crate::error::ExchangeError;
use crate::estimate::Estimator;
use crate::provider::{Chunks, Events, Outgoing, Slot};
use crate::{Providers, Route, body, provider};

/// Makes a relay for a streamed reply.
pub type NewRelay<'a> = &'a (dyn Fn() -> Box<dyn Relay> + Sync);

/// A request that policies have allowed to go to this route.
pub struct Dispatch<'a> {
    pub providers: &'a Providers,
    pub settings: GatewaySettings,
    /// Whatever it has staged is committed before the request is sent.
    pub transaction: &'a Transaction,
    pub estimator: &'a Estimator,
    pub head: &'a Parts,
    pub route: Route,
    /// The route that the request was written for.
    pub asked: &'a Route,
    /// The wire that the request is sent on. A model other than the asked one may need another than its route's.
    pub provider_wire: ProviderWire,
    pub is_translated: bool,
    pub operation: Operation,
    pub body: Arc<String>,
    /// An estimate of its input that errs high, if one is at hand.
    pub input_tokens: Option<u64>,
    /// A beta feature of the provider that the body needs.
    pub beta: Option<&'static str>,
    pub output: OutputCap,
    pub extras: AskedExtras,
    pub stored: &'a Stored,
    pub caps: Vec<BindingCap>,
    /// None if the reply is not streamed.
    pub new_relay: Option<NewRelay<'a>>,
}

/// A reply that is past the point where it could be tried again.
pub enum OpenedReply {
    Whole {
        body: String,
        choices: Vec<Choice>,
    },
    /// The data of every event, from the first.
    Stream {
        events: Events,
        intake: Intake,
        slot: Slot,
    },
}

impl Dispatch<'_> {
    /// Each attempt has a hold, a slot and a charge of its own, and keeps neither the hold nor the
    /// slot while it backs off.
    pub async fn open(mut self, billing: &mut Billing) -> Result<OpenedReply, ExchangeError> {
        let mut failures = 0;
        loop {
            let failure = match self.attempt(billing, failures > 0).await {
                Ok(opened) => return Ok(opened),
                Err(failure) => self.providers.scrub(&self.route, self.head, failure),
            };
            billing.settle(AttemptEnd::Failed).await?;
            if let Some(body) = self.without_stale_reasoning(&failure) {
                self.body = body.into();
                continue;
            }
            failures += 1;
            let Some(wait) = self.providers.wait_to_retry(&self.route, &failure, failures) else {
                return Err(failure);
            };
            tracing::info!(
                provider = self.route.provider,
                "trying again in {wait:.1?}: {:?}",
                failure.to_string()
            );
            tokio::time::sleep(wait).await;
        }
    }

    /// A history that began at another provider may hold reasoning that this one cannot decrypt.
    fn without_stale_reasoning(&self, failure: &ExchangeError) -> Option<String> {
        let ExchangeError::Provider { cause: Cause::StaleReasoning, .. } = failure else {
            return None;
        };
        without_encrypted_reasoning(&self.body).ok().filter(|body| body.len() < self.body.len())
    }

    async fn attempt(
        &self,
        billing: &mut Billing,
        retry: bool,
    ) -> Result<OpenedReply, ExchangeError> {
        let BudgetFit { hold, limits } = self.fit().await?;
        let PreparedRequest { body, needs, translation } = self.prepare(limits)?;
        let session = self.transaction.session();
        let slot = self.providers.slot(&self.route, session.engine().store()).await?;
        billing.begin_attempt(&self.route, body.len(), hold, retry);
        let request = Outgoing {
            route: &self.route,
            head: self.head,
            body,
            operation: self.operation,
            needs,
            vault: session.vault(),
        };
        let marked = |failure: ExchangeError| failure.translated_if(translation.is_some());
        let sent = self.providers.send(request).await.map_err(marked);
        let chunks = sent.inspect_err(|failure| {
            if !failure.is_silence() {
                billing.waive();
            }
        })?;
        let (translation, meter) = (translation.as_ref(), &mut billing.meter);
        let opened = match self.new_relay {
            Some(new_relay) => {
                let events = provider::events(chunks, needs.target.wire);
                let events =
                    Intake::new(translation).until_content(events, new_relay(), meter).await;
                events.map(|events| OpenedReply::Stream {
                    events,
                    intake: Intake::new(translation),
                    slot,
                })
            }
            None => self.read_whole(chunks, translation, meter).await,
        };
        // A provider that reports an error before any content is charged only for the usage that it
        // reported, with no estimate.
        if let Err(ExchangeError::Provider { .. }) = opened {
            billing.meter.complete = true;
            billing.settle(AttemptEnd::Finished).await?;
        }
        opened.map_err(marked)
    }

    async fn read_whole(
        &self,
        chunks: Chunks,
        translation: Option<&ReplyTranslation>,
        meter: &mut Meter,
    ) -> Result<OpenedReply, ExchangeError> {
        let body = body::read(chunks).await.map_err(ExchangeError::bad_reply)?;
        let (body, meter) = match translation {
            Some(translation) => (translation.whole(&body, meter)?, &mut Meter::default()),
            None => (body, meter),
        };
        let choices = self.operation.read_reply(self.route.wire, &body, meter)?;
        Ok(OpenedReply::Whole { body, choices })
    }
}
