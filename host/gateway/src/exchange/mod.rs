//! One request, from the agent to the provider and back.

mod bill;
mod client;

use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use axum::response::Response;
use checkrein_model::{Phase, Wire};
use futures_util::TryStreamExt;

pub(crate) use self::bill::Bill;
use self::client::{Client, Wait};
use crate::failure::Failure;
use crate::judge::{Admitted, Circumstances, judge_reply, judge_request};
use crate::provider::{Chunks, Outgoing};
use crate::wire::{self, Conversation, Relay};
use crate::{Providers, Route, Tenant, body, sse};

/// An authenticated request that has been read.
pub struct Exchange {
    pub providers: Arc<Providers>,
    pub tenant: Arc<Tenant>,
    pub wire: Wire,
    pub head: Parts,
    pub body: String,
}

impl Exchange {
    /// Runs the exchange in a task of its own, which outlives a hang-up for long enough to charge.
    pub async fn start(self, keep_alive: Duration) -> Response {
        let (client, response) = Client::new(self.wire, keep_alive);
        let bill = Bill::open(&self.tenant);
        tokio::spawn(self.run(client, bill));
        response.await
    }

    async fn run(self, mut client: Client, mut bill: Bill) {
        let hung_up = client.hung_up();
        let outcome = tokio::select! {
            biased;
            () = hung_up => Ok(()),
            outcome = self.converse(&mut client, &mut bill) => outcome,
        };
        if let Err(failure) = &outcome {
            self.tenant.note_failure(failure);
        }
        if let Err(error) = bill.settle().await {
            tracing::error!(session = %self.tenant.session.id(), "a charge was lost: {error}");
        }
        if let Err(failure) = outcome {
            client.fail(&failure).await;
        }
    }

    async fn converse(&self, client: &mut Client, bill: &mut Bill) -> Result<(), Failure> {
        let format = wire::format(self.wire);
        let (conversation, edits) =
            Conversation::read(&self.body, format).map_err(Failure::bad_request)?;
        let hold_text = self.tenant.session.wants(Phase::Response);
        let mut relay = conversation.streamed.then(|| format.relay(&conversation, hold_text));

        let judging = judge_request(&self.tenant, &self.providers, self.wire, &conversation, edits);
        let Admitted { route, body } = client.wait(relay.as_mut(), Wait::Verdict, judging).await?;

        let reply = Circumstances {
            model: &route.model,
            tokens: Default::default(),
            text_is_held: hold_text || relay.is_none(),
            offered_tools: !conversation.tools.is_empty(),
        };
        let answering = async {
            let chunks = self.send(&route, body, relay.as_mut(), client, bill).await?;
            match &mut relay {
                Some(relay) => self.stream(chunks, relay, reply, client, bill).await,
                None => self.answer_whole(chunks, reply, client, bill).await,
            }
        };
        answering.await.map_err(|failure| match self.providers.key(&route) {
            Ok(Some(key)) => failure.scrubbed(&key),
            _ => failure,
        })
    }

    async fn send(
        &self,
        route: &Route,
        body: String,
        relay: Option<&mut Box<dyn Relay>>,
        client: &mut Client,
        bill: &mut Bill,
    ) -> Result<Chunks, Failure> {
        bill.incur(route, body.len());
        let request = Outgoing { route, head: &self.head, body, streamed: relay.is_some() };
        let sent = client.wait(relay, Wait::Provider, self.providers.send(request)).await;
        sent.inspect_err(|_| bill.waive())
    }

    async fn stream(
        &self,
        chunks: Chunks,
        relay: &mut Box<dyn Relay>,
        reply: Circumstances<'_>,
        client: &mut Client,
        bill: &mut Bill,
    ) -> Result<(), Failure> {
        let mut events = sse::read(chunks);
        while !relay.ended() {
            let next = client.wait(Some(relay), Wait::Provider, events.try_next()).await?;
            let Some(data) = next else { break };
            client.send(relay.take(&data, &mut bill.meter)?).await;
        }
        drop(events);
        let choices = relay.choices()?;
        let reply = Circumstances { tokens: bill.settle().await?, ..reply };
        let judging = judge_reply(&self.tenant, choices, reply);
        let releases = client.wait(Some(relay), Wait::Verdict, judging).await?;
        client.send(relay.release(&releases)?).await;
        Ok(())
    }

    async fn answer_whole(
        &self,
        chunks: Chunks,
        reply: Circumstances<'_>,
        client: &mut Client,
        bill: &mut Bill,
    ) -> Result<(), Failure> {
        let format = wire::format(self.wire);
        let body = body::read(chunks).await.map_err(Failure::bad_reply)?;
        let choices = format.read_reply(&body, &mut bill.meter)?;
        let reply = Circumstances { tokens: bill.settle().await?, ..reply };
        let releases = judge_reply(&self.tenant, choices, reply).await?;
        client.answer(format.write_reply(&body, &releases)?).await;
        Ok(())
    }
}
