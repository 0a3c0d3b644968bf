//! `/v1/standing-approvals`: the approvals that last for good.

use aide::axum::routing::{delete_with, get_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::{ALWAYS, AlwaysApproval};
use checkrein_engine::{always_approvals, revoke_always_approval};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::Server;
use crate::accounts::Caller;
use crate::rest::{ApiError, App, Id, List, Paged, Person, Query, Reader, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            ALWAYS,
            get_with(list, |op| {
                op.summary("List a user's approvals that last for good, all on one page")
            }),
        )
        .api_route(
            &format!("{ALWAYS}/{{id}}"),
            delete_with(revoke, |op| op.summary("Revoke an approval that lasts for good")),
        )
}

#[derive(Deserialize, JsonSchema)]
struct Owner {
    /// Whose approvals. The default is the caller's, and only an admin may name someone else.
    user: Option<String>,
}

impl Owner {
    async fn user(self, server: &Server, caller: &Caller) -> Result<String, ApiError> {
        let user = server.spelling(caller, self.user.as_ref().unwrap_or(&caller.user)).await?;
        let forbidden =
            || ApiError::forbidden("only an admin can name someone else. Leave it out.").at("user");
        (caller.reads_all() || caller.user == user).then_some(user).ok_or_else(forbidden)
    }
}

async fn list(
    State(server): App,
    Reader(caller): Reader,
    Paged(owner, _): Paged<Owner>,
) -> Reply<List<AlwaysApproval>> {
    let approvals = always_approvals(&*server.store, &owner.user(&server, &caller).await?).await?;
    Ok(Json(List::new(approvals.into_iter().map(Into::into).collect(), None)))
}

async fn revoke(
    State(server): App,
    Person(caller): Person,
    Path(Id { id }): Path<Id>,
    Query(owner): Query<Owner>,
) -> Reply<AlwaysApproval> {
    let revoked = revoke_always_approval(
        &*server.store,
        &owner.user(&server, &caller).await?,
        &id,
        &caller.user,
    )
    .await?;
    Ok(Json(revoked.ok_or_else(|| ApiError::not_found("approval"))?.into()))
}
