//! Components of policies, and their handlers.

use checkrein_config::Signer;
use checkrein_engine::Registry;
use checkrein_runtime::{LoadError, PolicyModule};
use checkrein_store::ModuleRecord;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A handler that can be attached.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Handler {
    /// What an entry gives as `handler`.
    pub handler: String,
    pub version: String,
    pub description: String,
    /// The events that it receives.
    pub phases: Vec<String>,
    /// Whether no ALLOW skips it.
    pub always: bool,
    /// The grants that it cannot work without.
    pub needs: Vec<String>,
    /// The JSON Schema of `factory_params`.
    pub params_schema: Value,
    /// The digest of its component.
    pub module: String,
}

impl Handler {
    /// All of a registry's, by name.
    pub async fn all(registry: &Registry) -> Result<Vec<Self>, LoadError> {
        let mut all: Vec<_> =
            registry.modules().await?.iter().flat_map(|module| Self::of(module)).collect();
        all.sort_by(|one, other| one.handler.cmp(&other.handler));
        Ok(all)
    }

    pub fn of(module: &PolicyModule) -> impl Iterator<Item = Self> {
        module.descriptions().iter().map(|description| Self {
            handler: description.name.clone(),
            version: description.version.clone(),
            description: description.summary.clone(),
            phases: description.phases.iter().map(|phase| phase.name().into()).collect(),
            always: description.always,
            needs: description.needs.clone(),
            params_schema: description.schema.source().clone(),
            module: module.digest().to_string(),
        })
    }
}

/// An uploaded component.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Module {
    pub digest: String,
    /// In bytes.
    pub size: u64,
    pub handlers: Vec<ModuleHandler>,
    /// Whether this is the version that runs.
    pub active: bool,
    pub created_by: String,
    pub created_at: String,
}

/// One of a component's policies.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ModuleHandler {
    pub handler: String,
    pub version: String,
}

impl From<ModuleRecord> for Module {
    fn from(ModuleRecord { digest, size, handlers, active, created_by, at }: ModuleRecord) -> Self {
        let handlers =
            handlers.into_iter().map(|(handler, version)| ModuleHandler { handler, version });
        let (digest, created_at) = (digest.to_string(), at.to_string());
        Self { digest, size, handlers: handlers.collect(), active, created_by, created_at }
    }
}

/// What a component is, and what it wants.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Preview {
    pub digest: String,
    pub size: usize,
    pub signer: Option<Signer>,
    /// The signer's name under `trust.keys`.
    pub trusted_as: Option<String>,
    /// The grants that its handlers need, and `mask` if one hides text from other policies.
    pub capabilities: Vec<String>,
    pub handlers: Vec<Handler>,
    /// The server policies that would run on it.
    pub used_by: Vec<String>,
}
