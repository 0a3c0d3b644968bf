//! `/v1/sessions/{id}/run`: what `checkrein run --server` needs beyond the gateway.
//!
//! These routes speak for the user, so no token that an agent holds can call them.

use std::time::Duration;

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::DecisionResponse;
use checkrein_api::run::{
    Connection, McpJudged, NetworkDecision, NewRun, PromptDecision, Run, RunStatus, Start,
    StartDecision, Text, TypedLine,
};
use checkrein_gateway::GatewaySession;
use checkrein_model::mcp::McpMessage;
use checkrein_model::{Decision, Destination, EventData, Objection};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rest::{ApiError, App, Body, Id, Person, Query, Reply, Routes, check_name, read_event};

/// Room for the largest prompt or change of files that `run` sends, with every byte escaped.
pub const MAX_MIB: usize = 64;
/// Short, so that a caller soon learns of a server that has gone silent.
const LONGEST_WAIT: Duration = Duration::from_secs(15);

const POLL: Duration = Duration::from_millis(500);

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/sessions/{id}/run",
            post_with(begin, |op| op.summary("Choose the model for a run in this session"))
                .get_with(read, |op| op.summary("Read how a run has gone")),
        )
        .api_route(
            "/v1/sessions/{id}/run/start",
            post_with(start, |op| op.summary("Judge a run's start, waiting for any approval")),
        )
        .api_route(
            "/v1/sessions/{id}/run/prompt",
            post_with(prompt, |op| op.summary("Judge a run's prompt, waiting for any approval")),
        )
        .api_route(
            "/v1/sessions/{id}/run/typed",
            post_with(typed, |op| {
                op.summary("Note a line that the user typed at a run's terminal")
            }),
        )
        .api_route(
            "/v1/sessions/{id}/run/network",
            post_with(network, |op| op.summary("Judge a connection, waiting for any approval")),
        )
        .api_route(
            "/v1/sessions/{id}/run/request",
            post_with(request, |op| {
                op.summary("Judge a request that a run's proxy has read, waiting for any approval")
            }),
        )
        .api_route(
            "/v1/sessions/{id}/run/mcp",
            post_with(mcp, |op| {
                op.summary(
                    "Judge a message of a run's MCP server or its client, waiting for any approval",
                )
            }),
        )
        .api_route(
            "/v1/sessions/{id}/run/conceal",
            post_with(conceal, |op| op.summary("Put placeholders in place of masked values")),
        )
        .api_route(
            "/v1/sessions/{id}/run/settle",
            post_with(settle, |op| op.summary("Wait until a run's requests have been charged")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct WaitQuery {
    /// Wait up to 15 seconds for `stop` to be set, or for it not to be.
    stopped: Option<bool>,
}

async fn begin(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(NewRun { model, wires }): Body<NewRun>,
) -> Reply<Run> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    model.iter().try_for_each(|model| check_name("model", model))?;
    let agent = gateway_session.session().record().agent.as_deref().unwrap_or("the agent");
    let route = server.gateway.providers().choose(model.as_deref(), agent, &wires);
    let route = route.map_err(|cause| ApiError::invalid("model", cause))?;
    if !gateway_session.set_run_route(route.clone()).await? {
        return Err(ApiError::conflict("this session already has a run. Open another session."));
    }
    Ok(Json(Run {
        translated_to: route.is_translated().then_some(route.provider_wire),
        provider: route.provider,
        model: route.model,
        wire: route.wire,
        scripted: route.scripted,
        subscription: route.facts.is_covered,
        context_window: route.facts.context_window,
        max_output_tokens: route.facts.max_output_tokens,
        policies: gateway_session.session().policy_names(),
    }))
}

async fn start(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Start { event }): Body<Start>,
) -> Reply<StartDecision> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    let event = read_event(&event)?;
    if !matches!(event.data, EventData::AgentStart(_)) {
        return Err(ApiError::invalid("event", "this route takes only `agent_start`. Send that."));
    }
    let (versions, denial) = split(gateway_session.start(event).await);
    let versions = versions.iter().flatten().map(|version| version.to_json()).collect();
    Ok(Json(StartDecision { denial, versions }))
}

async fn prompt(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Text { text }): Body<Text, MAX_MIB>,
) -> Reply<PromptDecision> {
    let (text, denial) = split(server.gateway_session_of(&caller, &id).await?.prompt(&text).await);
    Ok(Json(PromptDecision { denial, text }))
}

async fn typed(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(typed): Body<TypedLine>,
) -> Reply<TypedLine> {
    if typed.digest.len() > 64 {
        return Err(ApiError::invalid("digest", "use at most 64 characters."));
    }
    server.gateway_session_of(&caller, &id).await?.note_typed(&typed.digest).await?;
    Ok(Json(typed))
}

async fn network(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Connection { host, port, listed }): Body<Connection>,
) -> Reply<NetworkDecision> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    let (allowed, denial) =
        split(gateway_session.connect(Destination { host, port, listed }).await);
    Ok(Json(NetworkDecision { allowed: allowed.is_some(), denial }))
}

async fn request(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Start { event }): Body<Start, MAX_MIB>,
) -> Reply<NetworkDecision> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    let EventData::HttpRequest(request) = read_event(&event)?.data else {
        return Err(ApiError::invalid("event", "this route takes only `http_request`. Send that."));
    };
    let (allowed, denial) = split(gateway_session.http_request(request).await);
    Ok(Json(NetworkDecision { allowed: allowed.is_some(), denial }))
}

async fn mcp(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(message): Body<McpMessage, MAX_MIB>,
) -> Reply<McpJudged> {
    let (content, denial) =
        split(server.gateway_session_of(&caller, &id).await?.judge_mcp(message).await);
    Ok(Json(McpJudged { denial, content }))
}

async fn read(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Query(WaitQuery { stopped }): Query<WaitQuery>,
) -> Reply<RunStatus> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    if let Some(stopped) = stopped {
        // The run's requests may be going to another replica.
        let following = async {
            while server.refresh(&gateway_session).await.is_ok() {
                tokio::time::sleep(POLL).await;
            }
            std::future::pending().await
        };
        tokio::select! {
            () = following => {}
            _ = tokio::time::timeout(LONGEST_WAIT, gateway_session.wait_for_stop_state(stopped)) => {}
            () = server.stopping() => {}
        }
    }
    Ok(run_status(gateway_session.run_status()))
}

async fn conceal(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(Text { text }): Body<Text, MAX_MIB>,
) -> Reply<Text> {
    Ok(Json(Text { text: server.gateway_session_of(&caller, &id).await?.conceal(&text) }))
}

async fn settle(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
) -> Reply<RunStatus> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    gateway_session.drain(GatewaySession::DRAIN_TIMEOUT).await;
    Ok(run_status(gateway_session.run_status()))
}

fn run_status(run_status: checkrein_gateway::RunStatus) -> Json<RunStatus> {
    let checkrein_gateway::RunStatus { answer, stop, failure, replies } = run_status;
    Json(RunStatus { answer, stop: stop.map(denied), failure, replies })
}

pub fn split<T>(admission: Result<T, Objection>) -> (Option<T>, Option<DecisionResponse>) {
    admission.map_or_else(|denial| (None, Some(denied(denial))), |admitted| (Some(admitted), None))
}

fn denied(objection: Objection) -> DecisionResponse {
    DecisionResponse::objecting(Decision::Deny, objection)
}
