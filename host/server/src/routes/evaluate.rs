//! Deciding one event for a caller that enforces the answer itself.

use std::sync::Arc;

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::{Path, State};
use axum::http::HeaderMap;
use checkrein_api::{Answer, Evaluation, NamedEvaluation};
use checkrein_engine::SessionSpec;
use checkrein_gateway::Tenant;
use checkrein_model as model;
use checkrein_model::{Event, Origin, Phase};
use checkrein_store::Role;

use crate::Server;
use crate::accounts::Caller;
use crate::approvals::Case;
use crate::rest::{
    ApiError, App, Id, LargeBody, Member, Reply, Routes, check_name, check_workspace,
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

async fn by_id(
    State(server): App,
    caller: Caller,
    Path(Id { id }): Path<Id>,
    LargeBody(Evaluation { event }): LargeBody<Evaluation, MAX_MIB>,
) -> Reply<Answer> {
    let tenant = server.known_tenant_of(&caller, &id).await?;
    decide(&server, &caller, &tenant, case(event)?).await
}

async fn by_name(
    State(server): App,
    Member(caller): Member,
    headers: HeaderMap,
    LargeBody(NamedEvaluation { event, agent, workspace }): LargeBody<NamedEvaluation, MAX_MIB>,
) -> Reply<Answer> {
    agent.iter().try_for_each(|agent| check_name("agent", agent))?;
    workspace.as_deref().map(check_workspace).transpose()?;
    let (case, spec) = (case(event)?, SessionSpec { agent, workspace, ..SessionSpec::default() });
    decide(&server, &caller, &server.tenant_for(&caller, &headers, spec).await?, case).await
}

/// A token that an agent holds cannot speak for the user, unless the admin says that a hook does.
async fn decide(
    server: &Server,
    caller: &Caller,
    tenant: &Arc<Tenant>,
    mut case: Case,
) -> Reply<Answer> {
    let is_trusted = match caller.role {
        Role::Admin | Role::User => true,
        Role::Agent if case.event.phase() == Phase::Request => {
            server.catch_up().await?;
            tenant.session().trusts_hook_prompts()
        }
        Role::Agent | Role::Session | Role::Metrics => false,
    };
    if !is_trusted {
        Arc::make_mut(&mut case.event).origin = Origin::Agent;
    }
    Ok(Json(server.hear(tenant, caller.token.clone(), case).await?))
}

fn case(json: model::Json) -> Result<Case, ApiError> {
    let event = Event::from_json(&json).map_err(|mistake| ApiError::invalid("event", mistake))?;
    let model = json.node().at(&["context", "model"]).and_then(|it| it.string());
    Ok(Case { event: event.into(), model, answered: None })
}
