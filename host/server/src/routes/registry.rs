//! `/v1/policy-registry`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_api::Handler;

use crate::rest::{ApiError, App, List, MemberOrAuditor, Paged, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/policy-registry",
        get_with(list, |op| op.summary("List the handlers that can be attached")),
    )
}

async fn list(
    State(server): App,
    _: MemberOrAuditor,
    Paged(_, paging): Paged,
) -> Reply<List<Handler>> {
    let all = Handler::all(&server.engine.rules().registry).await.map_err(ApiError::internal)?;
    Ok(Json(paging.page_of(all, |handler| handler.handler.clone())?))
}
