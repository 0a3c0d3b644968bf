//! Deciding one event for a caller that enforces the answer itself.

use std::sync::Arc;

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{FromRequestParts, Path, State};
use axum::http::HeaderMap;
use axum::http::request::Parts;
use checkrein_api::{DecisionResponse, Evaluation, NamedEvaluation};
use checkrein_engine::SessionSpec;
use checkrein_gateway::GatewaySession;
use checkrein_model as model;
use checkrein_model::{Origin, Phase, TRACE_HEADER, TraceParent};
use checkrein_store::Role;

use crate::Server;
use crate::accounts::Caller;
use crate::approvals::PendingEvent;
use crate::rest::{
    ApiError, App, Id, LargeBody, Member, Reply, Routes, check_name, check_workspace, read_event,
};

const MAX_MIB: usize = 32;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/sessions/{id}/evaluate",
            post_with(by_id, |op| op.summary("Decide an event")),
        )
        .api_route(
            "/v1/evaluate",
            post_with(by_name, |op| {
                op.summary("Decide an event in the session that `x-checkrein-session` names")
            }),
        )
}

/// The span that the request was made under, if its caller names one.
struct CallersTrace(Option<TraceParent>);

impl<S: Sync> FromRequestParts<S> for CallersTrace {
    type Rejection = ApiError;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, ApiError> {
        Ok(Self(parts.headers.get(TRACE_HEADER).and_then(|it| TraceParent::parse(it.as_bytes()))))
    }
}

impl aide::OperationInput for CallersTrace {}

async fn by_id(
    State(server): App,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    CallersTrace(trace): CallersTrace,
    LargeBody(Evaluation { event }): LargeBody<Evaluation, MAX_MIB>,
) -> Reply<DecisionResponse> {
    let gateway_session = server.known_gateway_session_of(&caller, &id).await?;
    decide(&server, &caller, &gateway_session, pending(event, trace)?).await
}

async fn by_name(
    State(server): App,
    Member(caller): Member,
    headers: HeaderMap,
    CallersTrace(trace): CallersTrace,
    LargeBody(NamedEvaluation { event, agent, workspace }): LargeBody<NamedEvaluation, MAX_MIB>,
) -> Reply<DecisionResponse> {
    agent.iter().try_for_each(|agent| check_name("agent", agent))?;
    workspace.as_deref().map(check_workspace).transpose()?;
    let (pending, spec) =
        (pending(event, trace)?, SessionSpec { agent, workspace, ..SessionSpec::default() });
    decide(&server, &caller, &server.gateway_session_for(&caller, &headers, spec).await?, pending)
        .await
}

/// A token that an agent holds cannot speak for the user, unless the admin says that a hook does.
async fn decide(
    server: &Server,
    caller: &Caller,
    gateway_session: &Arc<GatewaySession>,
    mut pending: PendingEvent,
) -> Reply<DecisionResponse> {
    let is_trusted = match caller.role {
        Role::Admin | Role::User => true,
        Role::Agent if pending.event.phase() == Phase::Request => {
            server.catch_up().await?;
            gateway_session.session().trusts_hook_prompts()
        }
        Role::Agent | Role::Session | Role::Metrics | Role::Auditor => false,
    };
    if !is_trusted {
        Arc::make_mut(&mut pending.event).origin = Origin::Agent;
    }
    Ok(Json(server.decide_event(gateway_session, caller.token.clone(), pending).await?))
}

fn pending(json: model::Json, trace: Option<TraceParent>) -> Result<PendingEvent, ApiError> {
    let event = read_event(&json)?;
    let model = json.node().at(&["context", "model"]).and_then(|it| it.string());
    Ok(PendingEvent { event: event.into(), model, trace, answered: None })
}
