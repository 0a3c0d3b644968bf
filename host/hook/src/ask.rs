//! Gets the server's final decision on one action, waiting for any approval.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use checkrein_api::{Choice, ChoiceAction, DecisionResponse, NamedEvaluation};
use checkrein_model::{Decision, Json, Objection, escape_line};
use serde::Deserialize;
use serde_json::Value;

use super::payload::Payload;
use super::reply::HookDecision;
use crate::client::Client;

/// How long the server may take to decide an event. It does not include a wait for a person.
const SERVER_TIMEOUT: Duration = Duration::from_secs(60);
const DECLINE_TIMEOUT: Duration = Duration::from_secs(2);
/// Each wait for an approval is shorter than proxies' usual idle limits.
const POLL_SECONDS: u32 = 25;
const POLL_PAUSE: Duration = Duration::from_millis(100);

/// A stop refuses even the action that was allowed with it, as it does at the gateway.
fn hook_decision(mut answer: DecisionResponse) -> Result<HookDecision, serde_json::Error> {
    let (stop, reminders) = (answer.stop.take(), std::mem::take(&mut answer.reminders));
    Ok(match (answer.decision, stop) {
        (Decision::Allow, None) => {
            let change = answer.data.map(|data| serde_json::from_str(data.as_str())).transpose()?;
            HookDecision::Allow { change, reminders, another_turn: answer.another_turn }
        }
        (Decision::Allow, Some(why)) => HookDecision::Stop(format!("Stopped by Checkrein: {why}")),
        (_, Some(_)) => HookDecision::Stop(Objection::from(answer).to_string()),
        (_, None) => HookDecision::Deny(
            [vec![Objection::from(answer).to_string()], reminders].concat().join("\n\n"),
        ),
    })
}

/// The approval that the hook is waiting for: its server, its path and who asked.
static QUESTION: Mutex<Option<(Client, String, Objection)>> = Mutex::new(None);

fn set_question(
    question: Option<(Client, String, Objection)>,
) -> Option<(Client, String, Objection)> {
    std::mem::replace(&mut QUESTION.lock().unwrap_or_else(PoisonError::into_inner), question)
}

/// Declines the question that is open, if one is, and gives who asked it. Otherwise a person could
/// approve what the agent has already been refused.
pub fn withdraw() -> Option<Objection> {
    let (client, path, objection) = set_question(None)?;
    // If this fails too, the approval expires, and nothing is waiting to act on it.
    _ = client.post(
        &path,
        None,
        &Choice { action: ChoiceAction::Decline, scope: Default::default(), message: None },
        DECLINE_TIMEOUT,
    );
    Some(objection)
}

/// Has the server judge any earlier prompts, and then the action. If a prompt is refused, so is the
/// action, since the prompt may have held a restriction.
pub fn ask(client: &Client, agent: &str, payload: &Payload) -> Result<HookDecision, String> {
    for prompt in payload.earlier.iter().flatten() {
        match evaluate(client, agent, payload, &prompt.event)? {
            HookDecision::Allow { .. } => prompt.note_heard(),
            refusal => return Ok(refusal),
        }
    }
    evaluate(client, agent, payload, &payload.event)
}

fn evaluate(
    client: &Client,
    agent: &str,
    payload: &Payload,
    event: &Value,
) -> Result<HookDecision, String> {
    let body = NamedEvaluation {
        event: Json::of(event),
        agent: Some(agent.into()),
        workspace: Some(payload.workspace.clone()),
    };
    let mut answer =
        read(client, &client.post("/v1/evaluate", Some(&payload.session), &body, SERVER_TIMEOUT)?)?;
    loop {
        let id = match answer.decision {
            Decision::Allow | Decision::Deny => {
                return hook_decision(answer).map_err(|error| client.unexpected_answer(error));
            }
            Decision::Ask => answer.approval_id.take(),
        };
        let id =
            id.filter(|id| !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let id = id.ok_or_else(|| client.unexpected_answer("it asks, and names no approval"))?;
        let (path, objection) = (format!("/v1/approvals/{id}"), Objection::from(answer));
        set_question(Some((client.clone(), path.clone(), objection.clone())));
        crate::note(&escape_line(&format!(
            "Waiting for approval: {} Answer with `checkrein approvals accept {id} --server {}`.",
            objection.reason,
            client.address()
        )));
        answer = decision(client, &path, &id)?;
        set_question(None);
    }
}

fn decision(client: &Client, path: &str, id: &str) -> Result<DecisionResponse, String> {
    loop {
        let approval = client.get(&format!("{path}?wait={POLL_SECONDS}"))?;
        if approval["id"] != id {
            return Err(client.unexpected_answer("it is not the approval that was asked for"));
        }
        if approval.get("decision").is_some() {
            return read(client, &approval);
        }
        std::thread::sleep(POLL_PAUSE);
    }
}

/// Reads a decision. It must be an object, since serde would also take a list for a struct.
fn read(client: &Client, json: &Value) -> Result<DecisionResponse, String> {
    let answer = Some(json)
        .filter(|json| json.is_object())
        .and_then(|json| DecisionResponse::deserialize(json).ok());
    answer.ok_or_else(|| client.unexpected_answer("it holds no decision"))
}
