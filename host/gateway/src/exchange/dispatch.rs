//! Getting one model to answer one request: holds, rate limits and retries.

use std::sync::Arc;

use axum::http::request::Parts;
use bytes::Bytes;
use checkrein_config::GatewaySettings;
use checkrein_engine::Transaction;
use checkrein_model::BindingCap;
use checkrein_wire::{Choice, Meter, OutputCap, Relay, Stored};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt, stream};

use super::budget::BudgetFit;
use super::{AttemptEnd, Billing};
use crate::error::ExchangeError;
use crate::estimate::Estimator;
use crate::provider::{Outgoing, Slot};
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
    /// Whether that is another model than the agent asked for.
    pub rerouted: bool,
    pub body: Arc<String>,
    /// An estimate of its input that errs high, if one is at hand.
    pub input_tokens: Option<u64>,
    /// A beta feature of the provider that the body needs.
    pub beta: Option<&'static str>,
    pub output: OutputCap,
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
        events: BoxStream<'static, Result<String, ExchangeError>>,
        slot: Slot,
    },
}

/// A body that is sent without being copied.
struct SharedText(Arc<String>);

impl AsRef<[u8]> for SharedText {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

impl Dispatch<'_> {
    /// Each attempt has a hold, a slot and a charge of its own, and keeps neither the hold nor the
    /// slot while it backs off.
    pub async fn open(&self, billing: &mut Billing) -> Result<OpenedReply, ExchangeError> {
        let mut failures = 0;
        loop {
            let failure = match self.attempt(billing, failures > 0).await {
                Ok(opened) => return Ok(opened),
                Err(failure) => self.providers.scrub(&self.route, self.head, failure),
            };
            billing.settle(AttemptEnd::Failed).await?;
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

    async fn attempt(
        &self,
        billing: &mut Billing,
        retry: bool,
    ) -> Result<OpenedReply, ExchangeError> {
        let BudgetFit { hold, output } = self.fit().await?;
        let takes_limit = !self.route.facts.is_covered || self.route.wire.limits_covered_replies();
        let body: Bytes = match output.filter(|_| takes_limit) {
            Some(tokens) => {
                OutputCap::write(&self.body, self.route.wire, &self.route.model, tokens)
                    .map_err(ExchangeError::bad_request)?
                    .into()
            }
            None => Bytes::from_owner(SharedText(Arc::clone(&self.body))),
        };
        let slot =
            self.providers.slot(&self.route, self.transaction.session().engine().store()).await?;
        billing.begin_attempt(&self.route, body.len(), hold, retry);
        let request = Outgoing {
            route: &self.route,
            head: self.head,
            body,
            beta: self.beta,
            streamed: self.new_relay.is_some(),
        };
        let sent = self.providers.send(request).await;
        let chunks = sent.inspect_err(|failure| {
            if !failure.is_silence() {
                billing.waive();
            }
        })?;
        let opened = match self.new_relay {
            Some(new_relay) => {
                let events =
                    until_content(provider::events(chunks), new_relay(), &mut billing.meter).await;
                events.map(|events| OpenedReply::Stream { events, slot })
            }
            None => body::read(chunks).await.map_err(ExchangeError::bad_reply).and_then(|body| {
                let choices = self.route.wire.format().read_reply(&body, &mut billing.meter)?;
                Ok(OpenedReply::Whole { body, choices })
            }),
        };
        // A provider that reports an error before any content is charged only for the usage that it
        // reported, with no estimate.
        if let Err(ExchangeError::Provider { .. }) = opened {
            billing.meter.complete = true;
            billing.settle(AttemptEnd::Finished).await?;
        }
        opened
    }
}

/// Reads ahead to the first content. Until then the client has seen nothing, so a failure can be
/// tried again.
async fn until_content(
    mut events: BoxStream<'static, Result<String, ExchangeError>>,
    mut relay: Box<dyn Relay>,
    meter: &mut Meter,
) -> Result<BoxStream<'static, Result<String, ExchangeError>>, ExchangeError> {
    let mut ahead = Vec::new();
    while meter.output_bytes == 0 {
        let next = if relay.ended() { None } else { events.try_next().await? };
        let Some(data) = next else {
            relay.choices()?;
            return Ok(stream::iter(ahead).boxed());
        };
        relay.take(&data, meter)?;
        ahead.push(Ok(data));
    }
    // The client's own relay counts these events again.
    meter.output_bytes = 0;
    Ok(stream::iter(ahead).chain(events).boxed())
}
