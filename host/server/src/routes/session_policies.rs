//! `/v1/sessions/{id}/policies`.

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{NewPolicy, Policy};
use checkrein_engine::DraftPolicy;
use schemars::JsonSchema;
use serde::Deserialize;

use super::policy_edit::Edit;
use super::policy_entry::PolicyPatch;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::{
    ApiError, App, Body, Id, IfMatch, List, MemberOrAuditor, Paged, Person, Reply, Routes,
};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/sessions/{id}/policies",
            post_with(add, |op| op.summary("Attach a policy to a session"))
                .get_with(list, |op| op.summary("List a session's own policies, in order")),
        )
        .api_route(
            "/v1/sessions/{id}/policy-draft",
            post_with(draft, |op| {
                op.summary("Have a model draft a policy from plain words, without attaching it")
            }),
        )
        .api_route(
            "/v1/sessions/{id}/policies/{policy_id}",
            get_with(read, |op| op.summary("Read a session's policy"))
                .patch_with(change, |op| op.summary("Change a session's policy"))
                .delete_with(remove, |op| op.summary("Remove a session's policy")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct PolicyPath {
    /// The session's id.
    id: String,
    policy_id: String,
}

/// A rule in plain words.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RuleRequest {
    #[schemars(length(min = 1, max = 2000))]
    text: String,
}

async fn draft(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(RuleRequest { text }): Body<RuleRequest>,
) -> Reply<DraftPolicy> {
    let gateway_session = server.gateway_session_of(&caller, &id).await?;
    gateway_session
        .session()
        .draft(&text)
        .await
        .map(Json)
        .map_err(|cause| ApiError::conflict(cause).at("text"))
}

async fn all(server: &Server, caller: &Caller, session: &str) -> Result<Vec<Policy>, ApiError> {
    let records = server.store.policies(Some(server.record_of(caller, session).await?.id)).await?;
    Ok(records
        .iter()
        .enumerate()
        .map(|(position, record)| Policy::added(record, position))
        .collect())
}

async fn list(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Path(Id { id }): Path<Id>,
    Paged(_, paging): Paged,
) -> Reply<List<Policy>> {
    Ok(Json(paging.page_of(all(&server, &caller, &id).await?, |policy| policy.id.clone())?))
}

async fn read(
    State(server): App,
    MemberOrAuditor(caller): MemberOrAuditor,
    Path(PolicyPath { id, policy_id }): Path<PolicyPath>,
) -> Reply<Policy> {
    let policy =
        all(&server, &caller, &id).await?.into_iter().find(|policy| policy.id == policy_id);
    policy.map(Json).ok_or_else(|| ApiError::not_found("policy"))
}

async fn add(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Body(new): Body<NewPolicy>,
) -> Reply<Policy> {
    apply(&server, &caller, &id, Edit::Add(new)).await
}

async fn change(
    State(server): App,
    Person(caller): Person,
    Path(PolicyPath { id, policy_id }): Path<PolicyPath>,
    expected: IfMatch,
    Body(patch): Body<PolicyPatch>,
) -> Reply<Policy> {
    apply(&server, &caller, &id, Edit::Change(policy_id, patch, expected)).await
}

async fn remove(
    State(server): App,
    Person(caller): Person,
    Path(PolicyPath { id, policy_id }): Path<PolicyPath>,
) -> Reply<Policy> {
    apply(&server, &caller, &id, Edit::Remove(policy_id)).await
}

async fn apply(server: &Server, caller: &Caller, session: &str, edit: Edit) -> Reply<Policy> {
    let gateway_session = server.gateway_session_of(caller, session).await?;
    let session = gateway_session.session();
    session
        .edit_policies(|records| edit.apply(records, 0, caller, Some(session.id())))
        .await
        .map(Json)
}
