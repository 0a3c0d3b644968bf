//! Every route, by resource.

mod agents;
mod approvals;
mod audit;
mod chart;
mod config;
mod evaluate;
mod event_stream;
mod keys;
mod logins;
mod mcp;
mod metrics;
mod modules;
mod oidc;
mod openapi;
mod overview;
mod policies;
mod policy_edit;
mod policy_entry;
mod registry;
mod report;
mod runs;
mod session_list;
mod session_policies;
mod sessions;
mod settings;
mod shadow;
mod sign_in;
mod standing_approvals;
mod team_admins;
mod team_policies;
mod teams;
mod trials;
mod turns;
mod users;

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Json, Router};
use serde_json::json;

use crate::rest::{ApiError, App, Routes, authenticate};
use crate::{Server, console, request_log, session_lookup};

pub fn router(server: &Arc<Server>) -> Router {
    let resources = [
        agents::routes(),
        approvals::routes(),
        audit::routes(),
        chart::routes(),
        config::routes(),
        evaluate::routes(),
        event_stream::routes(),
        keys::routes(),
        logins::routes(),
        metrics::routes(),
        modules::routes(),
        oidc::routes(),
        overview::routes(),
        policies::routes(),
        registry::routes(),
        report::routes(),
        session_policies::routes(),
        runs::routes(),
        turns::routes(),
        sessions::routes(),
        settings::routes(),
        shadow::routes(),
        sign_in::routes(),
        standing_approvals::routes(),
        team_policies::routes(),
        teams::routes(),
        trials::routes(),
        users::routes(),
    ];
    let rest = openapi::documented(resources.into_iter().fold(Routes::new(), Routes::merge))
        .fallback(async || {
            ApiError::new(
                StatusCode::NOT_FOUND,
                "unknown_route",
                "there is no such route. See /openapi.json.",
            )
        })
        .layer(from_fn_with_state(Arc::clone(server), authenticate))
        .with_state(Arc::clone(server));
    let gateway = server
        .gateway
        .routes()
        .merge(mcp::routes(server))
        .layer(from_fn_with_state(Arc::clone(server), session_lookup::admit));
    let health = Router::new().route("/healthz", get(async || Json(json!({"status": "ok"}))));
    let readiness = async |State(server): App| match server.is_ready().await {
        true => (StatusCode::OK, Json(json!({"status": "ok"}))),
        // The cause is in the log, since anyone can ask here.
        false => (StatusCode::SERVICE_UNAVAILABLE, Json(json!({"status": "unavailable"}))),
    };
    health
        .route("/readyz", get(readiness).with_state(Arc::clone(server)))
        .merge(console::routes())
        .merge(gateway)
        .merge(rest)
        .layer(from_fn_with_state(Arc::clone(server), request_log::observe))
}
