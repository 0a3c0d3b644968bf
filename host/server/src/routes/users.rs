//! `/v1/users`.

use std::collections::BTreeMap;

use aide::axum::routing::{delete_with, get_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{Key, NewUser, RemovedUser, USERS, User};
use checkrein_engine::{Teams, always_approvals, revoke_always_approval};
use checkrein_model::folded;
use checkrein_store::{AuditRecord, Removal, UserRecord};
use serde_json::json;

use crate::Server;
use crate::accounts::Caller;
use crate::rest::{
    Admin, ApiError, App, Body, List, Name, Paged, ReadsAll, Reply, Routes, check_user,
};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            USERS,
            get_with(list, |op| op.summary("List everyone who has had a key, or is in a team"))
                .post_with(add, |op| op.summary("Add a user, or let one in again who was removed")),
        )
        .api_route(
            &format!("{USERS}/{{name}}"),
            delete_with(remove, |op| {
                op.summary("End a user's keys, sign-ins, sessions and questions")
            }),
        )
}

fn user(name: &str, teams: &Teams) -> User {
    let membership = teams.of(name).clone();
    User {
        name: name.into(),
        teams: membership.teams,
        manages: membership.leads,
        roles: Vec::new(),
        last_seen_at: None,
        removed_at: None,
    }
}

async fn list(State(server): App, _: ReadsAll, Paged(_, paging): Paged) -> Reply<List<User>> {
    server.catch_up().await?;
    server.save_key_uses().await?;
    let teams = &server.engine.rules().teams;
    let mut users: BTreeMap<_, _> =
        teams.members().map(|(name, _)| (name.clone(), user(name, teams))).collect();
    for UserRecord { name, removed, .. } in server.store.users().await? {
        users.insert(folded(&name), User { removed_at: removed, ..user(&name, teams) });
    }
    for key in server.all_keys().await?.into_iter().map(Key::from) {
        let Some(user) = users.get_mut(&folded(&key.user)) else { continue };
        user.last_seen_at = user.last_seen_at.max(key.last_used_at);
        if key.is_in_force() && !user.roles.contains(&key.role) {
            user.roles.push(key.role);
        }
    }
    Ok(Json(paging.page_of(users.into_values().collect(), |user| user.name.clone())?))
}

/// The user with this name in any spelling, who is new or is let in again.
pub async fn admit(server: &Server, admin: &Caller, name: &str) -> Result<UserRecord, ApiError> {
    let change = AuditRecord::change(&admin.user, None, "user.added", json!({"user": name.trim()}));
    Ok(server.store.admit_user(name.trim().into(), change).await?)
}

async fn add(State(server): App, Admin(admin): Admin, Body(new): Body<NewUser>) -> Reply<User> {
    check_user("name", &new.name)?;
    Ok(Json(user(&admit(&server, &admin, &new.name).await?.name, &server.engine.rules().teams)))
}

async fn remove(
    State(server): App,
    Admin(admin): Admin,
    Path(Name { name }): Path<Name>,
) -> Reply<RemovedUser> {
    server.catch_up().await?;
    let (known, teams) = (
        server.store.user(name.clone()).await?,
        server.engine.rules().teams.of(&name).teams.clone(),
    );
    if known.is_none() && teams.is_empty() {
        return Err(ApiError::not_found("user"));
    }
    check_user("name", &name)?;
    if folded(&name) == folded(&admin.user) {
        return Err(ApiError::conflict("this is you. Have another admin remove you.").at("name"));
    }
    let name = known.map_or_else(|| name.trim().into(), |user| user.name);
    let change = AuditRecord::change(&admin.user, None, "user.removed", json!({"user": name}));
    let Removal { keys, sessions, questions } = server.engine.remove_user(&name, change).await?;
    sessions.iter().for_each(|ended| server.session_cache.forget(ended));

    for approval in always_approvals(&*server.store, &name).await? {
        revoke_always_approval(&*server.store, &name, &approval.id, &admin.user).await?;
    }
    server.set_groups(&name, &[], &admin.user).await?;
    for team in &teams {
        super::teams::take_out(&server, &admin, team, &name).await?;
    }
    let teams = server.engine.rules().teams.of(&name).teams.clone();
    Ok(Json(RemovedUser { name, teams, keys, sessions: sessions.len(), questions }))
}
