//! The routes of a run that come with each turn. Like the rest, no agent's token can call them.

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::run::{Call, Permit, Turn};
use checkrein_model::{ToolCall, TurnEnd, TurnStart};

use super::runs::{MAX_MIB, split};
use crate::rest::{App, Body, Id, Person, Reply, Routes};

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

async fn start(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(start): Body<TurnStart>,
) -> Reply<Turn> {
    let (_, denial) = split(server.gateway_session_of(&caller, &id).await?.start_turn(start).await);
    Ok(Json(Turn { denial, answer: None, prompt: None }))
}

async fn end(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(end): Body<TurnEnd, MAX_MIB>,
) -> Reply<Turn> {
    let (turn_result, denial) =
        split(server.gateway_session_of(&caller, &id).await?.end_turn(end).await);
    let (answer, prompt) =
        turn_result.map(|turn_result| (turn_result.answer, turn_result.prompt)).unzip();
    Ok(Json(Turn { denial, answer, prompt: prompt.flatten() }))
}

async fn permit(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Call { name, arguments }): Body<Call, MAX_MIB>,
) -> Reply<Permit> {
    let call = ToolCall::new(&name, arguments);
    Ok(Json(Permit {
        permitted: server.gateway_session_of(&caller, &id).await?.spend_permit(&call).await?,
    }))
}
