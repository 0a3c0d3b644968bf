//! `/v1/teams/{name}/policies`.

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{NewPolicy, Policy, PolicySource};
use checkrein_config::MODELS_POLICY;
use checkrein_engine::ChangeError;
use checkrein_store::AuditRecord;
use schemars::JsonSchema;
use serde::Deserialize;

use super::policy_edit::Edit;
use super::policy_entry::PolicyPatch;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::{ApiError, App, Body, IfMatch, List, Name, Paged, Person, Reader, Reply, Routes};
use crate::rules::Team;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/teams/{name}/policies",
            post_with(add, |op| op.summary("Attach a policy to a team"))
                .get_with(list, |op| op.summary("List a team's policies, in order")),
        )
        .api_route(
            "/v1/teams/{name}/policies/{id}",
            get_with(read, |op| op.summary("Read a team's policy"))
                .patch_with(change, |op| op.summary("Change a team's policy"))
                .delete_with(remove, |op| op.summary("Remove a team's policy")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct PolicyPath {
    /// The team's name.
    name: String,
    id: String,
}

/// The policies that these routes cannot change: the file's, or the one that `models` is short for.
fn fixed(team: &Team) -> Vec<Policy> {
    let models = team
        .models_policy()
        .map(|it| Policy { source: PolicySource::Config, ..Policy::added(&it, 0) });
    team.configured.iter().flat_map(Policy::configured).chain(models).collect()
}

/// A team's admin reads all of the policies that they can change. The rest are shown as the server's are.
async fn all(server: &Server, caller: &Caller, name: &str) -> Result<Vec<Policy>, ApiError> {
    let team = server.readable_team(caller, name).await?;
    let (mut all, manages) = (fixed(&team), server.manages(caller, &team));
    team.records.iter().for_each(|record| all.push(Policy::added(record, all.len())));
    Ok(all
        .into_iter()
        .map(|it| if manages && !it.locked { it } else { caller.view_of_policy(it) })
        .collect())
}

async fn list(
    State(server): App,
    Reader(caller): Reader,
    Path(Name { name }): Path<Name>,
    Paged(_, paging): Paged,
) -> Reply<List<Policy>> {
    Ok(Json(paging.page_of(all(&server, &caller, &name).await?, |policy| policy.id.clone())?))
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Path(path): Path<PolicyPath>,
) -> Reply<Policy> {
    let policy =
        all(&server, &caller, &path.name).await?.into_iter().find(|policy| policy.id == path.id);
    policy.map(Json).ok_or_else(|| ApiError::not_found("policy"))
}

async fn add(
    State(server): App,
    Person(caller): Person,
    Path(Name { name }): Path<Name>,
    Body(new): Body<NewPolicy>,
) -> Reply<Policy> {
    apply(&server, &caller, &name, Edit::Add(new)).await
}

async fn change(
    State(server): App,
    Person(caller): Person,
    Path(PolicyPath { name, id }): Path<PolicyPath>,
    expected: IfMatch,
    Body(patch): Body<PolicyPatch>,
) -> Reply<Policy> {
    apply(&server, &caller, &name, Edit::Change(id, patch, expected)).await
}

async fn remove(
    State(server): App,
    Person(caller): Person,
    Path(PolicyPath { name, id }): Path<PolicyPath>,
) -> Reply<Policy> {
    apply(&server, &caller, &name, Edit::Remove(id)).await
}

async fn apply(server: &Server, caller: &Caller, name: &str, edit: Edit) -> Reply<Policy> {
    let edited = server.edit_team(name, |team| {
        let team = server.managed(caller, team)?;
        let fixed = fixed(team);
        edit.refuse_fixed(&fixed)?;
        let names = Vec::from_iter(team.records.iter().map(|record| record.name.clone()));
        let (policy, change) = edit.apply(&mut team.records, fixed.len(), caller, None)?;
        // The file may later take a name that is in use. Both policies then hold, so that nobody can stop a start.
        let is_fixed =
            policy.name == MODELS_POLICY || fixed.iter().any(|it| it.name == policy.name);
        if is_fixed && !names.contains(&policy.name) {
            return Err(ChangeError::Duplicate(policy.name).into());
        }
        // The team's admins read the records that have its name, and this one holds the policy's parameters.
        let shown_to = (!policy.locked).then(|| team.name.clone());
        let reason = Some(format!("`{}` of the team {}", policy.name, team.name));
        Ok((policy, AuditRecord { team: shown_to, reason, ..change }))
    });
    edited.await.map(Json)
}
