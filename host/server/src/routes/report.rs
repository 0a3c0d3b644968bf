//! `/v1/report`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use checkrein_api::report::{REPORT, Report, ReportQuery};

use super::openapi::text_reply;
use crate::rest::{ApiError, App, Query, Reader, Reply, Routes};

pub fn routes() -> Routes {
    let summary =
        "Sum up the spend, denials and approvals of the sessions that the caller may read";
    Routes::new().api_route(REPORT, get_with(read, |op| op.summary(summary))).api_route(
        &format!("{REPORT}.csv"),
        get_with(download, |op| {
            text_reply(op.summary("Download the same report as CSV"), "text/csv")
        }),
    )
}

async fn read(
    State(server): App,
    Reader(caller): Reader,
    Query(query): Query<ReportQuery>,
) -> Reply<Report> {
    let plan = query.plan(server.store.clock().now())?;
    Ok(Json(plan.report(&*server.store, server.viewer(&caller).await?).await?))
}

async fn download(
    server: App,
    reader: Reader,
    query: Query<ReportQuery>,
) -> Result<Response, ApiError> {
    let Json(report) = read(server, reader, query).await?;
    let name = format!("attachment; filename=\"checkrein-{}-{}.csv\"", report.since, report.until);
    Ok(([(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &name)], report.csv())
        .into_response())
}
