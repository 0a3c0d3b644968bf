//! `/v1/shadow-report`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_api::{ShadowQuery, moment};
use checkrein_engine::Report;

use crate::rest::{App, Query, ReadsAll, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/shadow-report",
        get_with(report, |op| op.summary("What policies in shadow mode would have blocked")),
    )
}

async fn report(State(server): App, _: ReadsAll, Query(span): Query<ShadowQuery>) -> Reply<Report> {
    let since = moment("since", span.since.clone())?;
    Ok(Json(span.report(&*server.store, since).await?))
}
