//! `/v1/policy-registry`.

use aide::axum::routing::get_with;
use axum::Json;
use axum::extract::State;
use checkrein_engine::Registry;
use checkrein_runtime::{LoadError, PolicyModule};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::api::{ApiError, App, List, Member, Paged, Reply, Routes};

pub fn routes() -> Routes {
    Routes::new().api_route(
        "/v1/policy-registry",
        get_with(list, |op| op.summary("List the handlers that can be attached")),
    )
}

/// A handler that can be attached.
#[derive(Serialize, JsonSchema)]
pub struct Handler {
    /// What an entry gives as `handler`.
    pub handler: String,
    version: String,
    description: String,
    /// The events that it receives.
    phases: Vec<&'static str>,
    /// Whether no ALLOW skips it.
    always: bool,
    /// The grants that it cannot work without.
    needs: Vec<String>,
    /// The JSON Schema of `factory_params`.
    params_schema: Value,
    /// The digest of its component.
    module: String,
}

impl Handler {
    /// All of a registry's, by name.
    pub async fn all(registry: &Registry) -> Result<Vec<Self>, LoadError> {
        let mut all: Vec<_> =
            registry.modules().await?.iter().flat_map(|module| Self::of(module)).collect();
        all.sort_by(|one, other| one.handler.cmp(&other.handler));
        Ok(all)
    }

    pub(super) fn of(module: &PolicyModule) -> impl Iterator<Item = Self> {
        module.descriptions().iter().map(|description| Self {
            handler: description.name.clone(),
            version: description.version.clone(),
            description: description.summary.clone(),
            phases: description.phases.iter().map(|phase| phase.name()).collect(),
            always: description.always,
            needs: description.needs.clone(),
            params_schema: description.schema.source().clone(),
            module: module.digest().to_string(),
        })
    }
}

async fn list(State(server): App, _: Member, Paged(_, paging): Paged) -> Reply<List<Handler>> {
    let all = Handler::all(&server.engine.rules().registry).await.map_err(ApiError::internal)?;
    Ok(Json(paging.cut(all, |handler| handler.handler.clone())?))
}
