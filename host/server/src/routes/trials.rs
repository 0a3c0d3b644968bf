//! Looking at a module, and backtesting it, before it is loaded.

use std::collections::HashSet;
use std::sync::Arc;

use aide::axum::routing::post_with;
use axum::Json;
use axum::extract::State;
use checkrein_api::{Handler, NewPolicy, Pages, Preview};
use checkrein_engine::{Candidate, ChangeError, Registry, Replay, Report, SessionSpec, Step};
use checkrein_model::{Level, strict};
use checkrein_runtime::{Description, PolicyModule};
use checkrein_store::{Page, PolicyRecord, SessionFilter, SessionRecord, SqlStore, TrailQuery};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::policies;
use super::policy_entry::new_record;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::{Admin, ApiError, App, Query, Reply, Routes, Wasm, check_count};
use crate::rules::{refusal_to_add, refusal_to_load};

const MAX_SESSIONS: u32 = 200;
/// A longer backtest is for `checkrein replay`, where it takes nothing from a server.
const MAX_RECORDS: usize = 50_000;
const PAGE: u32 = 500;
const EXAMPLES: usize = 5;

pub fn routes() -> Routes {
    Routes::new()
        .api_route(
            "/v1/module-preview",
            post_with(preview, |op| op.summary("Look into a component, without loading it")),
        )
        .api_route(
            "/v1/module-backtest",
            post_with(backtest, |op| {
                op.summary("Replay recent sessions on a component, without loading it")
            }),
        )
}

#[derive(Deserialize, JsonSchema)]
struct Check {
    /// A policy, as JSON, that is refused now if it could not be attached after the upload.
    entry: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
struct Trial {
    /// A policy to try on it, as JSON. The default is the server policies that use its handlers.
    entry: Option<String>,
    /// How many of the latest sessions. The default is 200.
    #[schemars(range(min = 1, max = MAX_SESSIONS))]
    sessions: Option<u32>,
}

/// A module, the registry with it on trial, and the policies that use it, as if they were on and enforced.
async fn try_out(
    server: &Server,
    admin: &Caller,
    bytes: &[u8],
) -> Result<(Arc<PolicyModule>, Registry, Vec<PolicyRecord>), ApiError> {
    let registry = server.engine.rules().registry.clone();
    let module = registry.renewed().compile(bytes).await.map_err(refusal_to_load)?;
    let registry = registry.with_candidate(&module).await.map_err(refusal_to_add)?;
    let is_own = |name: &str| module.descriptions().iter().any(|it| it.name == name);
    let users =
        policies::all(server, admin).await?.into_iter().filter(|it| is_own(&it.entry.handler));
    let records = users.map(|mut it| {
        it.entry.mode = Default::default();
        PolicyRecord::new(&it.name, json!(it.entry), &admin.user)
    });
    let records = records.collect();
    Ok((module, registry, records))
}

/// The policy in a query's `entry`.
fn given(entry: &str, admin: &Caller) -> Result<PolicyRecord, ApiError> {
    let policy = strict::json(entry).and_then(serde_json::from_value::<NewPolicy>);
    let unread = |error| ApiError::invalid("entry", format!("{error}. Give a policy as JSON."));
    new_record(policy.map_err(unread)?, admin, "")
}

async fn preview(
    State(server): App,
    Admin(admin): Admin,
    Query(Check { entry }): Query<Check>,
    Wasm(bytes): Wasm,
) -> Reply<Preview> {
    let (module, registry, users) = try_out(&server, &admin, &bytes).await?;
    if let Some(entry) = entry {
        let (record, others) = (given(&entry, &admin)?, policies::all(&server, &admin).await?);
        if others.iter().any(|other| other.name == record.name) {
            return Err(ChangeError::Duplicate(record.name).into());
        }
        registry.attach_records(Level::Server, &[record]).await?;
    }
    Ok(Json(Preview {
        digest: module.digest().to_string(),
        size: bytes.len(),
        signer: module.signer().cloned(),
        trusted_as: module
            .signer()
            .and_then(|signer| registry.trust().name_of(signer))
            .map(String::from),
        capabilities: Description::capabilities_of(module.descriptions()),
        handlers: Handler::of(&module).collect(),
        used_by: users.into_iter().map(|record| record.name).collect(),
    }))
}

async fn backtest(
    State(server): App,
    Admin(admin): Admin,
    Query(trial): Query<Trial>,
    Wasm(bytes): Wasm,
) -> Reply<Report> {
    let count = trial.sessions.unwrap_or(MAX_SESSIONS);
    check_count("sessions", count, MAX_SESSIONS)?;
    let (_, registry, mut records) = try_out(&server, &admin, &bytes).await?;
    if let Some(entry) = trial.entry {
        records = vec![given(&entry, &admin)?];
    } else if records.is_empty() {
        return Err(ApiError::invalid("entry", "no policy uses this module yet. Give one to try."));
    }
    let policies = registry.attach_records(Level::Server, &records).await?;
    let tried: HashSet<String> = policies.iter().map(|it| it.name.clone()).collect();
    let candidate = Candidate {
        rules: server.engine.rules().with_only(registry, policies),
        replaces: Arc::new(move |step: &Step| {
            step.level == Level::Server && tried.contains(&step.policy)
        }),
        runs_first: false,
        catalog: server.gateway.catalog(),
    };

    let mut replay = Replay::new(candidate, Arc::new(SqlStore::scratch()?), EXAMPLES);
    let sessions =
        server.store.sessions(SessionFilter::default(), Page { after: None, limit: count }).await?;
    let since = sessions.last().map(|oldest| oldest.at);
    for SessionRecord { id, parent, user, team, agent, workspace, .. } in sessions.into_iter().rev()
    {
        let spec = SessionSpec { user, team, agent, workspace, ..SessionSpec::default() };
        replay.open(id.as_str(), parent.as_ref().map(|it| it.as_str()), spec).await?;
    }
    let query = TrailQuery { since, limit: PAGE, ..TrailQuery::default() };
    let (mut pages, mut read) = (Pages::new(&*server.store, query), 0);
    while since.is_some() && read < MAX_RECORDS {
        let Some(entries) = pages.next().await? else { break };
        for entry in &entries {
            replay.take(&entry.record).await?;
        }
        read += entries.len();
    }
    Ok(Json(replay.finish()))
}
