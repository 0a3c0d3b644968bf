//! `/v1/config`.

use aide::axum::routing::{get_with, post_with};
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;

use crate::rest::{Admin, ApiError, App, ReadsAll, Reply, Routes};
use crate::rules::{LoadStatus, Trigger};

pub fn routes() -> Routes {
    Routes::new()
        .api_route("/v1/config", get_with(status, |op| op.summary("Read how the last load went")))
        .api_route(
            "/v1/config/reload",
            post_with(reload, |op| op.summary("Read the configuration again")),
        )
}

async fn status(State(server): App, _: ReadsAll) -> Reply<LoadStatus> {
    Ok(Json(server.load_status()))
}

async fn reload(State(server): App, Admin(admin): Admin) -> Reply<LoadStatus> {
    match server.reload(Trigger::Request, &admin.user).await {
        LoadStatus { error: Some(error), .. } => {
            Err(ApiError::new(StatusCode::CONFLICT, "invalid_config", error))
        }
        status => Ok(Json(status)),
    }
}
