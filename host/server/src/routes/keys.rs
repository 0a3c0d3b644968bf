//! `/v1/keys`.

use std::time::Duration;

use aide::axum::routing::{delete_with, post_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{KEYS, Key, NewKey, moment};
use checkrein_model::Secret;
use checkrein_store::{AuditRecord, Role, TokenRecord};
use serde_json::json;

use crate::Server;
use crate::accounts::new_token;
use crate::rest::{
    Admin, ApiError, App, Body, Id, List, Paged, ReadsAll, Reply, Routes, check_name, check_user,
};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            KEYS,
            post_with(issue, |op| op.summary("Issue a key"))
                .get_with(list, |op| op.summary("List the keys")),
        )
        .api_route(
            "/v1/keys/{id}",
            delete_with(revoke, |op| {
                op.summary("Revoke a key, and the tokens that were made with it")
            }),
        )
}

async fn issue(State(server): App, Admin(admin): Admin, Body(new): Body<NewKey>) -> Reply<Key> {
    let NewKey { user, role, name, expires_at, expires_in } = new;
    let (role, now) = (Role::from(role), server.store.clock().now());
    if role == Role::Admin { check_name("user", user.trim()) } else { check_user("user", &user) }?;
    name.iter().try_for_each(|name| check_name("name", name))?;
    let expires = match (moment("expires_at", expires_at)?, expires_in) {
        (Some(_), Some(_)) => {
            return Err(ApiError::invalid("expires_in", "`expires_at` says the same. Keep one."));
        }
        (Some(end), _) if end <= now => {
            return Err(ApiError::invalid("expires_at", "this has passed. Give a later time."));
        }
        (end, seconds) => end.or(seconds.map(|it| now + Duration::from_secs(it))),
    };
    let user = super::users::admit(&server, &admin, &user).await?.name;
    server
        .issue_key(TokenRecord { name, expires, ..new_token(role, &user) }, &admin.user)
        .await
        .map(Json)
}

impl Server {
    /// Makes a key, and gives it with its token.
    pub(super) async fn issue_key(&self, record: TokenRecord, by: &str) -> Result<Key, ApiError> {
        let token = Secret::token();
        self.add_token(&token, record.clone(), by).await?;
        Ok(Key { token: Some(token.expose().into()), ..record.into() })
    }

    pub(super) async fn revoke_key(&self, id: String, by: &str) -> Result<Key, ApiError> {
        let keys = self.all_keys().await?;
        let (user, role) =
            keys.iter().find(|key| key.id == id).map(|key| (&key.user, key.role.name())).unzip();
        let change = AuditRecord::change(
            by,
            None,
            "key.revoked",
            json!({"id": id, "user": user, "role": role}),
        );
        Ok(self
            .store
            .revoke_token(id, change)
            .await?
            .ok_or_else(|| ApiError::not_found("key"))?
            .into())
    }
}

async fn list(State(server): App, _: ReadsAll, Paged(_, paging): Paged) -> Reply<List<Key>> {
    server.save_key_uses().await?;
    let keys = server.store.keys(paging.page()?).await?.into_iter().map(Key::from);
    Ok(Json(paging.list(keys.collect(), |key| key.id.clone())))
}

async fn revoke(State(server): App, Admin(admin): Admin, Path(Id { id }): Path<Id>) -> Reply<Key> {
    server.revoke_key(id, &admin.user).await.map(Json)
}
