//! `/v1/audit`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_api::{AUDIT, AuditFilter, ChainReport, ChainedRecord};
use checkrein_store::AuditEntry;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::rest::{ApiError, App, List, Paged, Query, Reader, ReadsAll, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new()
        .api_route(AUDIT, get_with(list, |op| op.summary("List audit records")))
        .api_route("/v1/audit/verify", get_with(verify, |op| op.summary("Verify the audit trail")))
}

#[derive(Deserialize, JsonSchema)]
struct Expectation {
    /// The `head` of an earlier verification, which the chain must pass through.
    expect: Option<String>,
}

async fn list(
    State(server): App,
    Reader(caller): Reader,
    Paged(filter, paging): Paged<AuditFilter>,
) -> Reply<List<ChainedRecord>> {
    let mut query = filter.query()?;
    let page = paging.exact_page()?;
    let after = page.after.map(|after| after.parse()).transpose();
    query.after = after.map_err(|_| ApiError::invalid("after", "use the id of a record."))?;
    (query.limit, query.viewer) = (page.limit, server.viewer(&caller).await?);
    if let Some(user) = &mut query.user {
        *user = server.spelling(&caller, user).await?;
    }
    query.team = query.team.map(|name| server.rules.team(&name).map_or(name, |team| team.name));
    let page = server.store.trail(query).await?;
    let shown = |entry: AuditEntry| AuditEntry { record: caller.view_of(entry.record), ..entry };
    let records = page.entries.into_iter().map(shown).map(ChainedRecord::from).collect();
    Ok(Json(List::new(records, page.next.map(|id| id.to_string()))))
}

async fn verify(
    State(server): App,
    _: ReadsAll,
    Query(Expectation { expect }): Query<Expectation>,
) -> Reply<ChainReport> {
    let expected = expect.map(|head| head.parse()).transpose();
    let expected = expected.map_err(|remedy| ApiError::invalid("expect", remedy))?;
    Ok(Json(server.store.verify_trail(expected).await?.into()))
}
