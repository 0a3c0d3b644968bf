//! Getting the server's final word on one action.

use std::time::Duration;

use checkrein_model::{Decision, Level, Objection};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::agent::Agent;
use super::payload::Payload;
use super::reply::Verdict;
use crate::client::{Client, ClientError};
use crate::exit::Fault;
use crate::terminal;

/// How long the server may take over an event, however long a person may take.
const SERVER_PATIENCE: Duration = Duration::from_secs(60);
const DECLINE_PATIENCE: Duration = Duration::from_secs(2);
/// Each wait for an approval is shorter than proxies' usual idle limits.
const POLL_SECONDS: &str = "25";
const POLL_PAUSE: Duration = Duration::from_millis(100);

#[derive(Deserialize)]
struct Answer {
    decision: Decision,
    /// Null unless a policy decided, but always there.
    #[serde(deserialize_with = "Option::deserialize")]
    policy: Option<String>,
    level: Option<Level>,
    reason: Option<String>,
    data: Option<Value>,
    approval_id: Option<String>,
    #[serde(default)]
    reminders: Vec<String>,
    another_turn: Option<String>,
    stop: Option<String>,
}

impl Answer {
    fn objection(self) -> Objection {
        let reason = self.reason.unwrap_or("no reason was given.".into());
        Objection { policy: self.policy.zip(self.level), reason }
    }

    /// A stop refuses even the action that was allowed with it, as it does at the gateway.
    fn verdict(mut self) -> Verdict {
        let (stop, reminders) = (self.stop.take(), std::mem::take(&mut self.reminders));
        match (self.decision, stop) {
            (Decision::Allow, None) => {
                Verdict::Allow { change: self.data, reminders, another_turn: self.another_turn }
            }
            (Decision::Allow, Some(why)) => Verdict::Stop(format!("Stopped by Checkrein: {why}")),
            (_, Some(_)) => Verdict::Stop(self.objection().to_string()),
            (_, None) => {
                Verdict::Deny([vec![self.objection().to_string()], reminders].concat().join("\n\n"))
            }
        }
    }
}

/// A question that is still open when this gives up, or fails, is declined. Otherwise a person
/// could approve what the agent has already been refused.
pub async fn ask(
    client: &Client,
    agent: Agent,
    payload: &Payload,
    given_up: impl Future<Output = String>,
) -> Result<Verdict, Fault> {
    let mut question = None;
    let verdict = tokio::select! {
        verdict = pursue_all(client, agent, payload, &mut question) => verdict.map_err(Fault::from),
        why = given_up => match &question {
            Some((_, objection)) => Ok(Verdict::Deny(objection.clone().because(&why).to_string())),
            None => Err(Fault::usage(format!("{why}. Check the server at {}.", client.address()))),
        },
    };
    if let Some((path, _)) = question {
        let decline = client.request(Method::POST, &path, &[]).json(&json!({"action": "decline"}));
        // If this fails too, the approval expires, and nothing is waiting to act on it.
        _ = client.send(decline.timeout(DECLINE_PATIENCE)).await;
    }
    verdict
}

/// An earlier prompt that is refused refuses the action, since it may hold a restriction.
async fn pursue_all(
    client: &Client,
    agent: Agent,
    payload: &Payload,
    question: &mut Option<(String, Objection)>,
) -> Result<Verdict, ClientError> {
    for prompt in &payload.earlier {
        match pursue(client, agent, payload, &prompt.event, question).await? {
            Verdict::Allow { .. } => prompt.note_heard(),
            refusal => return Ok(refusal),
        }
    }
    pursue(client, agent, payload, &payload.event, question).await
}

/// Keeps the path of the open approval, and who asked, in `question`.
async fn pursue(
    client: &Client,
    agent: Agent,
    payload: &Payload,
    event: &Value,
    question: &mut Option<(String, Objection)>,
) -> Result<Verdict, ClientError> {
    let body = json!({"event": event, "agent": agent.name(), "workspace": payload.workspace});
    let request =
        client.request(Method::POST, "/v1/evaluate", &[]).json(&body).timeout(SERVER_PATIENCE);
    let json: Value = client.json(request.header("x-checkrein-session", &payload.session)).await?;
    let mut answer = read(client, &json)?;
    loop {
        let id = match answer.decision {
            Decision::Allow | Decision::Deny => return Ok(answer.verdict()),
            Decision::Ask => answer.approval_id.take(),
        };
        let id =
            id.filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let id = id.ok_or_else(|| client.strange("it asks, and names no approval"))?;
        let (path, objection) =
            question.insert((format!("/v1/approvals/{id}"), answer.objection()));
        terminal::note(&terminal::escape_line(&format!(
            "Waiting for approval: {} Answer with `checkrein approvals accept {id} --server {}`.",
            objection.reason,
            client.address()
        )));
        answer = decision(client, path, &id).await?;
        *question = None;
    }
}

async fn decision(client: &Client, path: &str, id: &str) -> Result<Answer, ClientError> {
    loop {
        let approval: Value = client.get(path, &[("wait", POLL_SECONDS)]).await?;
        if approval["id"] != id {
            return Err(client.strange("it is not the approval that was asked for"));
        }
        if approval.get("decision").is_some() {
            return read(client, &approval);
        }
        tokio::time::sleep(POLL_PAUSE).await;
    }
}

/// Serde would also take a list for a struct.
fn read(client: &Client, json: &Value) -> Result<Answer, ClientError> {
    let answer =
        Some(json).filter(|json| json.is_object()).and_then(|json| Answer::deserialize(json).ok());
    answer.ok_or_else(|| client.strange("it holds no decision"))
}
