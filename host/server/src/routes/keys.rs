//! `/v1/keys`.

use aide::axum::routing::{delete_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_model::Secret;
use checkrein_store::{AuditRecord, Role, TokenRecord};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::accounts::{ADMIN, new_token};
use crate::rest::{Admin, ApiError, App, Body, Id, List, Paged, Reply, Routes, check_name};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/keys",
            post_with(issue, |op| op.summary("Issue a key"))
                .get_with(list, |op| op.summary("List the keys")),
        )
        .api_route(
            "/v1/keys/{id}",
            delete_with(revoke, |op| {
                op.summary("Revoke a key and the session tokens made with it")
            }),
        )
}

/// A key to issue.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewKey {
    /// Whose it is.
    user: String,
    #[serde(default)]
    role: KeyRole,
    /// A note on what it is for.
    name: Option<String>,
}

/// `user` opens, reads and answers for the user's sessions. `agent` acts in them and cannot approve
/// or change a policy. `admin` does everything. `metrics` reads only `/metrics`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum KeyRole {
    #[default]
    User,
    Agent,
    Admin,
    Metrics,
}

/// A key.
#[derive(Serialize, JsonSchema)]
struct Key {
    id: String,
    user: String,
    role: &'static str,
    name: Option<String>,
    created_at: String,
    revoked_at: Option<String>,
    /// The key itself. It is given once, when it is issued.
    #[serde(skip_serializing_if = "Option::is_none")]
    token: Option<String>,
}

impl From<TokenRecord> for Key {
    fn from(TokenRecord { id, role, user, name, at, revoked, .. }: TokenRecord) -> Self {
        let revoked_at = revoked.map(|at| at.to_string());
        Self {
            id,
            user,
            role: role.name(),
            name,
            created_at: at.to_string(),
            revoked_at,
            token: None,
        }
    }
}

async fn issue(State(server): App, Admin(admin): Admin, Body(new): Body<NewKey>) -> Reply<Key> {
    check_name("user", &new.user)?;
    new.name.iter().try_for_each(|name| check_name("name", name))?;
    let role = match new.role {
        KeyRole::Admin => Role::Admin,
        _ if [ADMIN, "system", "retention"].contains(&new.user.as_str()) => {
            let remedy = "the audit trail keeps this name for the admin token or the server. Choose another.";
            return Err(ApiError::invalid("user", remedy));
        }
        KeyRole::User => Role::User,
        KeyRole::Agent => Role::Agent,
        KeyRole::Metrics => Role::Metrics,
    };
    let (token, record) =
        (Secret::token(), TokenRecord { name: new.name, ..new_token(role, &new.user) });
    server.add_token(&token, record.clone(), &admin.user).await?;
    Ok(Json(Key { token: Some(token.expose().into()), ..record.into() }))
}

async fn list(State(server): App, _: Admin, Paged(_, paging): Paged) -> Reply<List<Key>> {
    let keys = server.store.keys(paging.page()?).await?.into_iter().map(Key::from);
    Ok(Json(paging.list(keys.collect(), |key| key.id.clone())))
}

async fn revoke(State(server): App, Admin(admin): Admin, Path(Id { id }): Path<Id>) -> Reply<Key> {
    let change = AuditRecord::change(&admin.user, None, "key.revoked", json!({"id": id}));
    let key = server.store.revoke_token(id, change).await?;
    Ok(Json(key.ok_or_else(|| ApiError::not_found("key"))?.into()))
}
