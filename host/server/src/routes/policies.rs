//! `/v1/policies`.

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{NewPolicy, POLICIES, Policy};

use super::policy_edit::Edit;
use super::policy_entry::PolicyPatch;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::{Admin, ApiError, App, Body, Id, IfMatch, List, Paged, Reader, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            POLICIES,
            post_with(add, |op| op.summary("Attach a server policy"))
                .get_with(list, |op| op.summary("List the server level, in order")),
        )
        .api_route(
            "/v1/policies/{id}",
            get_with(read, |op| op.summary("Read a server policy"))
                .patch_with(change, |op| op.summary("Change a server policy"))
                .delete_with(remove, |op| op.summary("Remove a server policy")),
        )
}

pub async fn all(server: &Server, caller: &Caller) -> Result<Vec<Policy>, ApiError> {
    let mut all: Vec<_> = Policy::configured(&server.rules.rule_spec().policies).collect();
    for record in server.store.policies(None).await? {
        all.push(Policy::added(&record, all.len()));
    }
    Ok(all.into_iter().map(|policy| caller.view_of_policy(policy)).collect())
}

async fn list(
    State(server): App,
    Reader(caller): Reader,
    Paged(_, paging): Paged,
) -> Reply<List<Policy>> {
    Ok(Json(paging.page_of(all(&server, &caller).await?, |policy| policy.id.clone())?))
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Path(Id { id }): Path<Id>,
) -> Reply<Policy> {
    let policy = all(&server, &caller).await?.into_iter().find(|policy| policy.id == id);
    policy.map(Json).ok_or_else(|| ApiError::not_found("policy"))
}

async fn add(State(server): App, Admin(admin): Admin, Body(new): Body<NewPolicy>) -> Reply<Policy> {
    apply(&server, &admin, Edit::Add(new)).await
}

async fn change(
    State(server): App,
    Admin(admin): Admin,
    Path(Id { id }): Path<Id>,
    expected: IfMatch,
    Body(patch): Body<PolicyPatch>,
) -> Reply<Policy> {
    apply(&server, &admin, Edit::Change(id, patch, expected)).await
}

async fn remove(
    State(server): App,
    Admin(admin): Admin,
    Path(Id { id }): Path<Id>,
) -> Reply<Policy> {
    apply(&server, &admin, Edit::Remove(id)).await
}

async fn apply(server: &Server, admin: &Caller, edit: Edit) -> Reply<Policy> {
    let edited = server.edit_policies(|records| {
        let configured: Vec<_> = Policy::configured(&server.rules.rule_spec().policies).collect();
        edit.refuse_fixed(&configured)?;
        edit.apply(records, configured.len(), admin, None)
    });
    edited.await.map(Json)
}
