//! The routes of a run that come with each turn. Like the rest, no agent's token can call them.

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_model::{ToolCall, TurnEnd, TurnStart};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::runs::{MAX_MIB, split};
use crate::api::{App, Body, Id, Person, Reply, Routes};
use crate::approvals::Answer;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/sessions/{id}/run/turn/start",
            post_with(start, |op| op.summary("Judge a turn's start, waiting for any approval")),
        )
        .api_route(
            "/v1/sessions/{id}/run/turn/end",
            post_with(end, |op| op.summary("Judge a turn's end, waiting for any approval")),
        )
        .api_route(
            "/v1/sessions/{id}/run/permit",
            post_with(permit, |op| op.summary("Spend the permit for a call, if it has one")),
        )
}

/// The ruling on a turn's start or end.
#[derive(Serialize, JsonSchema)]
struct Turn {
    denial: Option<Answer>,
    /// The answer as the policies left it.
    answer: Option<String>,
    /// The prompt for one more, if a policy asked for one.
    prompt: Option<String>,
}

/// A tool call, exactly as the agent got it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Call {
    name: String,
    arguments: Map<String, Value>,
}

/// Whether a call may run once with the rights that it asks for.
#[derive(Serialize, JsonSchema)]
struct Permit {
    permitted: bool,
}

async fn start(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(start): Body<TurnStart>,
) -> Reply<Turn> {
    let (_, denial) = split(server.tenant_of(&caller, &id).await?.start_turn(start).await);
    Ok(Json(Turn { denial, answer: None, prompt: None }))
}

async fn end(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(end): Body<TurnEnd, MAX_MIB>,
) -> Reply<Turn> {
    let (sequel, denial) = split(server.tenant_of(&caller, &id).await?.end_turn(end).await);
    let (answer, prompt) = sequel.map(|sequel| (sequel.answer, sequel.prompt)).unzip();
    Ok(Json(Turn { denial, answer, prompt: prompt.flatten() }))
}

async fn permit(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Call { name, arguments }): Body<Call, MAX_MIB>,
) -> Reply<Permit> {
    let call = ToolCall::new(&name, Value::from(arguments));
    Ok(Json(Permit { permitted: server.tenant_of(&caller, &id).await?.spend_permit(&call).await? }))
}
