//! `/v1/shadow-report`.

use std::time::Duration;

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_engine::{Report, Shadows};
use checkrein_store::TrailQuery;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::api::{Admin, ApiError, App, Query, Reply, Routes};
use crate::audit::{Pages, moment};

const USUAL_SPAN: Duration = Duration::from_secs(7 * 86_400);
const USUAL_EXAMPLES: u8 = 3;
const PAGE: u32 = 500;

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/shadow-report",
        get_with(report, |op| op.summary("What policies in shadow mode would have blocked")),
    )
}

#[derive(Deserialize, JsonSchema)]
struct Span {
    /// From this RFC 3339 time on, or from the start of this day in UTC. The default is a week ago.
    since: Option<String>,
    /// The most examples of each change. The default is 3.
    examples: Option<u8>,
}

async fn report(State(server): App, _: Admin, Query(span): Query<Span>) -> Reply<Report> {
    let since =
        moment("since", span.since).map_err(|(field, why)| ApiError::invalid(field, why))?;
    let since = since.or(server.store.clock().now().checked_sub(USUAL_SPAN).ok());
    let query = TrailQuery { since, shadowed: true, limit: PAGE, ..TrailQuery::default() };
    let mut pages = Pages::new(&*server.store, query);
    let mut shadows = Shadows::new(span.examples.unwrap_or(USUAL_EXAMPLES).into());
    while let Some(entries) = pages.next().await? {
        entries.iter().for_each(|entry| shadows.take(&entry.record));
    }
    Ok(Json(shadows.finish()))
}
