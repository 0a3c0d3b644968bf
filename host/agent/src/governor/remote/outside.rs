//! A server as the judge of a run's traffic with the outside.

use checkrein_api::run::{Connection, McpJudged, NetworkDecision, Start};
use checkrein_api::{Client, DecisionResponse, SESSIONS};
use checkrein_model::mcp::McpMessage;
use checkrein_model::{Destination, Event, EventData, Objection, OutgoingRequest, SessionId};
use reqwest::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::governor::{Judged, OutsideJudge};

pub struct RemoteJudge {
    pub client: Client,
    pub session: SessionId,
}

impl RemoteJudge {
    /// There is no time limit, since a person may be asked.
    async fn post<T: DeserializeOwned>(&self, route: &str, body: impl Serialize) -> Judged<T> {
        let request = self
            .client
            .request(Method::POST, &format!("{SESSIONS}/{}/run/{route}", self.session), &[])
            .json(&body);
        self.client.json(request).await.map_err(|error| {
            tracing::warn!("{error}");
            Objection::by_host("It could not be judged, since the server gave no decision.")
        })
    }

    async fn admit(&self, route: &str, body: impl Serialize) -> Judged<()> {
        let NetworkDecision { allowed, denial } = self.post(route, body).await?;
        allowed.then_some(()).ok_or_else(|| objection(denial))
    }
}

fn objection(denial: Option<DecisionResponse>) -> Objection {
    denial.map_or(Objection::by_host("The server refused it."), Into::into)
}

#[async_trait::async_trait]
impl checkrein_mcp::Judge for RemoteJudge {
    async fn judge_mcp(&self, message: McpMessage) -> Judged<Value> {
        let McpJudged { content, denial } = self.post("mcp", message).await?;
        content.ok_or_else(|| objection(denial))
    }
}

#[async_trait::async_trait]
impl OutsideJudge for RemoteJudge {
    async fn connect(&self, Destination { host, port, listed }: Destination) -> Judged<()> {
        self.admit("network", Connection { host, port, listed }).await
    }

    async fn http_request(&self, request: OutgoingRequest) -> Judged<()> {
        self.admit(
            "request",
            Start { event: Event::from_agent(EventData::HttpRequest(request)).to_json() },
        )
        .await
    }
}
