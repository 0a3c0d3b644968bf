//! One request, from the agent to the provider and back.

mod bill;
mod budget;
mod choose;
mod client;
mod dispatch;
mod stored;

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::response::Response;
use checkrein_model::config::GatewaySettings;
use checkrein_model::{Phase, Setting, Wire};
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use tokio::sync::watch;

pub(crate) use self::bill::{Bill, Ending};
use self::client::{Client, Wait};
use self::dispatch::NewRelay;
pub(crate) use self::dispatch::{Dispatch, Opened};
use crate::failure::Failure;
use crate::judge::{Circumstances, Judged, judge_reply, policy_tools};
use crate::wire::{self, Choice, Conversation, Relay};
use crate::{Providers, Route, Tenant};

/// An authenticated request that has been read.
pub struct Exchange {
    pub providers: Arc<Providers>,
    pub settings: GatewaySettings,
    pub tenant: Arc<Tenant>,
    pub wire: Wire,
    pub head: Parts,
    pub body: String,
}

impl Exchange {
    /// Runs the exchange in a task of its own, which outlives a hang-up for long enough to charge.
    pub async fn start(self) -> Response {
        let keep_alive = Duration::from_secs_f64(self.settings.keep_alive_seconds);
        let (client, response) = Client::new(self.wire, keep_alive, self.tenant.session.vault());
        let hurried = self.tenant.open_exchange();
        tokio::spawn(self.run(client, hurried));
        response.await
    }

    async fn run(self, mut client: Client, mut hurried: watch::Receiver<bool>) {
        let mut bill = Bill::new(&self.tenant.session);
        let mut relay = None;
        let (hung_up, unheld) = (client.hung_up(), bill.until_unheld());
        // Under a budget the reply is read a little longer, since its true cost comes at its end.
        let given_up = async {
            hung_up.await;
            tokio::select! {
                biased;
                () = unheld => {}
                () = tokio::time::sleep(Duration::from_secs_f64(self.settings.hang_up_grace_seconds)) => {}
                _ = hurried.wait_for(|hurried| *hurried) => {}
            }
        };
        let outcome = tokio::select! {
            biased;
            () = given_up => None,
            outcome = self.converse(&mut client, &mut relay, &mut bill) => Some(outcome),
        };
        if let Some(Err(failure)) = &outcome {
            self.tenant.note_failure(failure);
        }
        // The engine reports a charge that fails, and makes it later.
        _ = bill.settle(if outcome.is_some() { Ending::Failed } else { Ending::Abandoned }).await;
        drop(hurried);
        if let Some(Err(failure)) = outcome {
            client.fail(relay, &failure).await;
        }
    }

    async fn converse(
        &self,
        client: &mut Client,
        relay: &mut Option<Box<dyn Relay>>,
        bill: &mut Bill,
    ) -> Result<(), Failure> {
        let format = wire::format(self.wire);
        let (conversation, mut edits) =
            Conversation::read(&self.body, format).map_err(Failure::bad_request)?;
        let lent_tools = policy_tools::lend(&self.tenant, &conversation, format, &mut edits);
        client.restorer.setting =
            if conversation.asks_for_json() { Setting::Json } else { Setting::Prose };
        let hold_text = self.tenant.session.wants(Phase::Response);
        let new_relay: NewRelay<'_> = &|| format.relay(&conversation, hold_text);
        let new_relay = conversation.streamed.then_some(new_relay);
        *relay = new_relay.map(|new| new());

        let judging = Judged::new(&self.tenant, &self.providers, self.wire, &conversation, edits);
        let judged = client.wait(relay.as_mut(), Wait::Verdict, judging).await?;
        let (route, opened) = self.choose(judged, new_relay, relay.as_mut(), client, bill).await?;

        let mut reply = Circumstances {
            model: &route.model,
            occasion: &self.providers.occasion(&route),
            charged: Default::default(),
            is_kept: conversation.is_kept,
            text_is_held: hold_text || relay.is_none(),
            offered_tools: conversation.offers_tools(),
            lent_tools,
        };
        let continuable = |json: &str| conversation.is_kept.then(|| stored::response_id(json))?;
        match (opened, relay) {
            (Opened::Stream { events, slot }, Some(relay)) => {
                let mut id = None;
                let note_id = |data: &String| id = id.take().or_else(|| continuable(data));
                let relayed =
                    pass_on(events.inspect_ok(note_id).boxed(), relay, client, bill).await;
                drop(slot);
                relayed.map_err(|failure| self.providers.scrub(&route, failure))?;
                let choices = relay.choices()?;
                reply.charged = bill.settle(Ending::Finished).await?;
                stored::note(&self.tenant.session, id, reply.charged.tokens).await?;
                self.understand(&route, &choices)?;
                let judging = judge_reply(&self.tenant, choices, reply);
                let releases = client.wait(Some(relay), Wait::Verdict, judging).await?;
                client.send(relay.release(&releases)?).await?;
            }
            (Opened::Whole { body, choices }, _) => {
                reply.charged = bill.settle(Ending::Finished).await?;
                stored::note(&self.tenant.session, continuable(&body), reply.charged.tokens)
                    .await?;
                self.understand(&route, &choices)?;
                let releases = judge_reply(&self.tenant, choices, reply).await?;
                let body = format.write_reply(&body, &releases)?;
                client.answer(client.restorer.whole(body)?).await;
            }
            (Opened::Stream { .. }, None) => unreachable!("only a relay opens a stream"),
        }
        Ok(())
    }

    /// Refuses a reply that holds something which the client might act on, and no policy could read.
    fn understand(&self, route: &Route, choices: &[Choice]) -> Result<(), Failure> {
        let refused = choices.iter().find_map(|it| self.providers.refused(route, &it.unknown));
        refused.map_or(Ok(()), |name| Err(Failure::not_understood(name, &route.provider, true)))
    }
}

/// Gives the client all that needs no verdict, until the provider has finished.
async fn pass_on(
    mut events: BoxStream<'_, Result<String, Failure>>,
    relay: &mut Box<dyn Relay>,
    client: &mut Client,
    bill: &mut Bill,
) -> Result<(), Failure> {
    while !relay.ended() {
        let next = client.wait(Some(relay), Wait::Provider, events.try_next()).await?;
        let Some(data) = next else { break };
        client.send(relay.take(&data, &mut bill.meter)?).await?;
    }
    Ok(())
}
