//! The routes that the gateway answers by itself. Nothing in them reaches a provider or a policy.

use std::sync::Arc;

use axum::extract::{Path, Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use checkrein_model::json::Object;
use checkrein_wire::side_routes::{COUNTS, MODELS};
use checkrein_wire::{Wire, side_routes};
use serde_json::Value;

use crate::body::read_body;
use crate::error::ExchangeError;
use crate::estimate::Estimator;
use crate::{Gateway, Providers, Route};

pub fn routes() -> Router<Arc<Gateway>> {
    let models =
        Router::new().route(MODELS, get(list)).route(&format!("{MODELS}/{{*id}}"), get(retrieve));
    COUNTS.into_iter().fold(models, |routes, path| routes.route(path, post(count)))
}

pub fn serves(path: &str) -> bool {
    let is_model =
        path.strip_prefix(MODELS).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
    is_model || side_routes::is_count(path)
}

async fn list(State(gateway): State<Arc<Gateway>>, head: Parts) -> Response {
    let gateway_session = gateway.authenticate(&head);
    respond(
        gateway_session
            .map(|gateway_session| models(&gateway.providers(), gateway_session.route.get())),
    )
}

async fn retrieve(
    State(gateway): State<Arc<Gateway>>,
    Path(id): Path<String>,
    head: Parts,
) -> Response {
    let gateway_session = gateway.authenticate(&head);
    respond(
        gateway_session.and_then(|gateway_session| {
            model(&gateway.providers(), gateway_session.route.get(), &id)
        }),
    )
}

pub async fn count(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let (head, content) = request.into_parts();
    let counted = async {
        gateway.authenticate(&head)?;
        count_tokens(Wire::of_path(head.uri.path()), &read_body(&head.headers, content).await?)
    };
    respond(counted.await)
}

fn respond(answer: Result<Value, ExchangeError>) -> Response {
    answer.map_or_else(
        |failure| failure.response(side_routes::ERROR_FORM),
        |v| Json(v).into_response(),
    )
}

fn models(providers: &Providers, own: Option<&Route>) -> Value {
    side_routes::model_list(&Vec::from_iter(
        providers.listing(own).iter().map(|(id, route)| describe(id, route)),
    ))
}

/// One model of the list, by its name there or by `PROVIDER/MODEL`.
fn model(providers: &Providers, own: Option<&Route>, id: &str) -> Result<Value, ExchangeError> {
    let listing = providers.listing(own);
    let is_named = |route: &&Route| route.to_string() == id;
    let route = listing.get(id).or_else(|| listing.values().find(is_named)).ok_or_else(|| {
        let message = "no such model is listed. See `/v1/models`, or add it under \
                       `llm.model_catalog.overrides`.";
        ExchangeError::new(StatusCode::NOT_FOUND, "model_not_found", message)
    })?;
    Ok(describe(id, route))
}

fn describe(id: &str, route: &Route) -> Value {
    side_routes::model(id, &route.model, &route.provider, &route.facts)
}

/// The answer to a request to count tokens. Only the provider could be exact, and a body that has
/// not been judged and masked must not go there.
fn count_tokens(wire: Wire, body: &str) -> Result<Value, ExchangeError> {
    let request = Object::parse(body).map_err(ExchangeError::bad_request)?;
    let tokens = Estimator::default().likely_input_tokens(request.node);
    Ok(side_routes::token_count(wire, tokens))
}
