//! The routes of a run that come with each turn. Like the rest, no agent's token can call them.

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::run::{Call, FilesJudged, Permit, Start, Text, TurnDecision};
use checkrein_model::{EventData, ToolCall, TurnEnd, TurnStart};

use super::runs::{MAX_MIB, split};
use crate::rest::{ApiError, App, Body, Id, Person, Reply, Routes, read_event};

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
            "/v1/sessions/{id}/run/files",
            post_with(files, |op| {
                op.summary("Judge changes to a run's files, waiting for any approval")
            }),
        )
        .api_route(
            "/v1/sessions/{id}/run/remind",
            post_with(remind, |op| {
                op.summary("Add a note to the next request that the model reads")
            }),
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
) -> Reply<TurnDecision> {
    let (_, denial) = split(server.gateway_session_of(&caller, &id).await?.start_turn(start).await);
    Ok(Json(TurnDecision { denial, answer: None, prompt: None }))
}

async fn end(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(end): Body<TurnEnd, MAX_MIB>,
) -> Reply<TurnDecision> {
    let (turn_result, denial) =
        split(server.gateway_session_of(&caller, &id).await?.end_turn(end).await);
    let (answer, prompt) =
        turn_result.map(|turn_result| (turn_result.answer, turn_result.prompt)).unzip();
    Ok(Json(TurnDecision { denial, answer, prompt: prompt.flatten() }))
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

async fn files(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Start { event }): Body<Start, MAX_MIB>,
) -> Reply<FilesJudged> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    let EventData::FileChange(change) = read_event(&event)?.data else {
        return Err(ApiError::invalid("event", "this takes only a `file_change`."));
    };
    let judged = gateway_session.file_change(change).await;
    let paths = judged.as_ref().err().map(|it| it.paths.clone()).unwrap_or_default();
    let (_, denial) = split(judged.map_err(|it| it.objection));
    Ok(Json(FilesJudged { denial, paths }))
}

async fn remind(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(note): Body<Text>,
) -> Reply<Text> {
    server.gateway_session_of(&caller, &id).await?.remind(&note.text).await?;
    Ok(Json(note))
}
