//! The settings of agents and providers that can be edited while the server runs.

use aide::axum::routing::{get_with, put_with};
use axum::Json;
use axum::extract::{Path, State};
use checkrein_api::version_of;
use checkrein_config::schema::Schema;
use checkrein_config::{AgentSettings, Loop, Pacing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::Server;
use crate::rest::{
    Admin, ApiError, App, Body, Id, IfMatch, List, Paged, Reader, ReadsAll, Reply, Routes,
};
use crate::rules::SettingsSubject;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/agents/{name}",
            get_with(agent, |op| op.summary("Read an agent's settings and manifest")),
        )
        .api_route(
            "/v1/agents/{name}/edits",
            put_with(edit_agent, |op| op.summary("Replace the edits to an agent's settings"))
                .get_with(agent_edits, |op| op.summary("Read them")),
        )
        .api_route(
            "/v1/providers",
            get_with(providers, |op| {
                op.summary("List the providers, with their retries and limits")
            }),
        )
        .api_route(
            "/v1/providers/{id}/edits",
            put_with(edit_provider, |op| {
                op.summary("Replace the edits to a provider's retries and limits")
            }),
        )
}

#[derive(Deserialize, JsonSchema)]
struct AgentPath {
    /// An agent, or an entry of `agents`.
    name: String,
}

/// Some settings, in two layers.
#[derive(Serialize, JsonSchema)]
struct Layers {
    name: String,
    /// What the configuration says.
    configured: Value,
    /// What is laid over that.
    edits: Value,
    /// What to send as `If-Match` with new edits.
    version: String,
    /// The JSON Schema of `edits`.
    schema: Value,
}

/// An agent's settings.
#[derive(Serialize, JsonSchema)]
struct AgentDetails {
    #[serde(flatten)]
    layers: Layers,
    /// The agent that it runs.
    agent: String,
    /// How each setting would reach it, as `{delivery, note}`.
    manifest: Value,
    /// Why there is no manifest, if its adapter refuses the settings.
    manifest_error: Option<String>,
    /// What each loop can start from.
    loop_templates: Value,
}

type Edits = Map<String, Value>;

async fn agent(
    State(server): App,
    _: ReadsAll,
    Path(AgentPath { name }): Path<AgentPath>,
) -> Reply<AgentDetails> {
    server.catch_up().await?;
    let (file, edited) = (server.rules.configured(), server.rules.rule_spec());
    let (configured, plan) = file
        .agents
        .get(&name)
        .zip(edited.agents.get(&name))
        .ok_or_else(|| ApiError::not_found("agent"))?;
    let manifest =
        plan.adapter.sample_manifest(&plan.settings).await.map_err(|error| error.to_string());
    let edits = server.rules.edits(SettingsSubject::Agent(&name));
    Ok(Json(AgentDetails {
        layers: Layers {
            name,
            configured: configured.settings.editable(),
            version: version_of(&edits),
            edits,
            schema: AgentSettings::editable_schema(),
        },
        agent: plan.settings.agent().into(),
        manifest: manifest.as_ref().map_or(json!({}), |it| json!(it)),
        manifest_error: manifest.err(),
        loop_templates: Loop::templates(),
    }))
}

/// The edits to an agent's settings. A run under the server asks for them before each turn.
async fn agent_edits(
    State(server): App,
    _: Reader,
    Path(AgentPath { name }): Path<AgentPath>,
) -> Reply<Edits> {
    server.catch_up().await?;
    if !server.rules.rule_spec().agents.contains_key(&name) {
        return Err(ApiError::not_found("agent"));
    }
    Ok(edits(&server, SettingsSubject::Agent(&name)))
}

async fn edit_agent(
    State(server): App,
    Admin(admin): Admin,
    Path(AgentPath { name }): Path<AgentPath>,
    expected: IfMatch,
    Body(new): Body<Edits>,
) -> Reply<Edits> {
    server.edit_settings(SettingsSubject::Agent(&name), new.into(), expected, &admin.user).await?;
    Ok(edits(&server, SettingsSubject::Agent(&name)))
}

async fn providers(
    State(server): App,
    _: ReadsAll,
    Paged(_, paging): Paged,
) -> Reply<List<Layers>> {
    server.catch_up().await?;
    let layers = |(id, configured): (&str, Pacing)| {
        let edits = server.rules.edits(SettingsSubject::Provider(id));
        Layers {
            name: id.into(),
            configured: json!(configured),
            version: version_of(&edits),
            edits,
            schema: Schema::of::<Pacing>().source().clone(),
        }
    };
    Ok(Json(
        paging.page_of(server.providers().pacings().map(layers).collect(), |it| it.name.clone())?,
    ))
}

async fn edit_provider(
    State(server): App,
    Admin(admin): Admin,
    Path(Id { id }): Path<Id>,
    expected: IfMatch,
    Body(new): Body<Edits>,
) -> Reply<Edits> {
    server.edit_settings(SettingsSubject::Provider(&id), new.into(), expected, &admin.user).await?;
    Ok(edits(&server, SettingsSubject::Provider(&id)))
}

fn edits(server: &Server, of: SettingsSubject<'_>) -> Json<Edits> {
    Json(server.rules.edits(of).as_object().cloned().unwrap_or_default())
}
