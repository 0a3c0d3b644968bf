//! The configuration file as a whole.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_model::hint;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    AgentSettings, Document, HandlerDefaults, Labels, Layer, Llm, Mistakes, PolicyEntries, Preset,
    ServerSettings, TeamSettings, Trust, Workspaces, label, team,
};

/// A whole configuration. Every block is optional.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Providers, models and prices.
    pub llm: Llm,
    /// The agent, its sandbox and the agent level of policies.
    pub agent: AgentSettings,
    /// Named layers over `agent`. A session or `--agent` chooses one. An entry with an agent's own name applies
    /// whenever that agent runs.
    pub agents: IndexMap<String, AgentSettings>,
    /// Layers over `agent` that `--workspace` chooses.
    pub workspaces: Workspaces,
    /// Layers over `agent` that `--route` chooses.
    pub routes: IndexMap<String, Layer>,
    /// The components to load: `.wasm` files, folders of them, or `oci://` references with a digest.
    pub policy_modules: Vec<PathBuf>,
    /// More agents: pack folders, `.wasm` files of the world `adapter`, or `oci://` references.
    pub adapters: Vec<PathBuf>,
    /// What each entry of a handler starts from, by the handler's name.
    pub handlers: IndexMap<String, HandlerDefaults>,
    /// Whose modules and adapters may be loaded.
    pub trust: Trust,
    /// The server policies to start from. `run` and `serve` use `balanced` if the file has no policy and names
    /// no preset.
    pub preset: Option<Preset>,
    /// The server level of policies, in order.
    pub policies: PolicyEntries,
    /// The teams of a server, by name.
    pub teams: IndexMap<String, TeamSettings>,
    /// The labels that every session starts with. Each is a first value, or a map with `initial` and `values`.
    pub labels: Labels,
    /// How long the gateway waits, and how far a budget may shrink a request.
    pub gateway: GatewaySettings,
    /// The settings that only `serve` reads.
    pub server: ServerSettings,
    /// How the store keeps its data.
    pub store: StoreSettings,
}

/// The `gateway` block.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GatewaySettings {
    /// How long a held stream may be silent before a keep-alive is sent.
    #[schemars(range(min = 0.01, max = 30))]
    pub keep_alive_seconds: f64,
    /// The shortest reply, in tokens, to which a budget may lower a request.
    #[schemars(range(min = 16))]
    pub min_output_tokens: u64,
    /// How long a request may wait for others to settle, when a budget has no room for them all.
    #[schemars(range(min = 0, max = 3600))]
    pub budget_wait_seconds: f64,
    /// How long a reply under a budget is still read after a hang-up, to learn what it cost.
    #[schemars(range(min = 0, max = 600))]
    pub hang_up_grace_seconds: f64,
    /// Under a budget, how often one request may use each of the provider's own tools, such as web search.
    #[schemars(range(min = 1, max = 1000))]
    pub max_searches: u64,
}

impl Default for GatewaySettings {
    fn default() -> Self {
        Self {
            keep_alive_seconds: 5.0,
            min_output_tokens: 512,
            budget_wait_seconds: 300.0,
            hang_up_grace_seconds: 15.0,
            max_searches: 8,
        }
    }
}

/// The `store` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct StoreSettings {
    /// Whether every commit to SQLite waits for the disk, which is slower. Otherwise only what a person did
    /// waits.
    pub sync: bool,
    /// The environment variable that holds the data key, of 32 characters or more. Without it, the key is a
    /// file in the data folder.
    pub key_env: Option<String>,
    /// After how many days a server prunes audit records. Without it, they are kept for ever.
    #[schemars(range(min = 1, max = 36500))]
    pub audit_retention_days: Option<u16>,
}

/// What begins a reference to a registry.
pub const OCI_SCHEME: &str = "oci://";

/// What follows `oci://`, if an entry is in a registry and not a path.
pub fn oci_reference(entry: &Path) -> Option<&str> {
    entry.to_str()?.strip_prefix(OCI_SCHEME)
}

impl Config {
    /// Reads a configuration, noting every mistake that can be seen without loading anything.
    pub fn read(document: &Arc<Document>, mistakes: &mut Mistakes) -> Self {
        let mut config: Self = document.read(mistakes);
        let root = document.root();
        config.llm.finish_reading(&root.under(&["llm"]), mistakes);
        config
            .adapters
            .iter_mut()
            .filter(|path| oci_reference(path).is_none())
            .for_each(|path| *path = root.resolve(path));
        config.policies.set_places(&root.under(&["policies"]));
        config.agent.finish_reading(&root.under(&["agent"]), "global", mistakes);
        for (name, layer) in &mut config.agents {
            layer.finish_reading(
                &root.under(&["agents", name]),
                &format!("agent {name}"),
                mistakes,
            );
        }
        let workspaces = root.under(&["workspaces"]);
        config.workspaces.defaults.agent.finish_reading(
            &workspaces.under(&["defaults", "agent"]),
            "workspace defaults",
            mistakes,
        );
        for (id, layer) in &mut config.workspaces.instances {
            layer.agent.finish_reading(
                &workspaces.under(&["instances", id, "agent"]),
                &format!("workspace {id}"),
                mistakes,
            );
        }
        for (name, layer) in &mut config.routes {
            layer.agent.finish_reading(
                &root.under(&["routes", name, "agent"]),
                &format!("route {name}"),
                mistakes,
            );
        }
        config.server.finish_reading(&root.under(&["server"]), mistakes);
        team::finish_reading(&mut config.teams, &root.under(&["teams"]), mistakes);
        for team in config.teams.values() {
            label::check_conditions(&team.policies, &config.labels, mistakes);
        }
        label::check_labels(&config.labels, &root.under(&["labels"]), mistakes);
        label::check_conditions(&config.policies, &config.labels, mistakes);
        for layer in config.agent_layers() {
            for labels in [&config.labels, &layer.labels] {
                label::check_conditions(&layer.policies, labels, mistakes);
            }
        }
        config
    }

    /// The agent's settings for one run. Later layers win: `agent`, the workspace defaults, the
    /// named workspace, the entry of `agents`, the named route.
    pub fn agent_for(
        &self,
        agent: Option<&str>,
        workspace: Option<&str>,
        route: Option<&str>,
    ) -> Result<AgentSettings, String> {
        fn find<'a>(
            what: &str,
            name: Option<&str>,
            layers: &'a IndexMap<String, Layer>,
        ) -> Result<Option<&'a AgentSettings>, String> {
            let Some(name) = name else { return Ok(None) };
            let layer = layers.get(name).ok_or_else(|| {
                let hint = match layers.is_empty() {
                    true => format!("Add it there, or leave out --{what}."),
                    false => hint(name, layers.keys().map(String::as_str)),
                };
                format!("the configuration has no {what} `{name}`. {hint}")
            })?;
            Ok(Some(&layer.agent))
        }
        let layers = [
            Some(&self.workspaces.defaults.agent),
            find("workspace", workspace, &self.workspaces.instances)?,
            agent.and_then(|name| self.agents.get(name)),
            find("route", route, &self.routes)?,
        ];
        let mut settings = self.agent.clone();
        layers.into_iter().flatten().try_for_each(|layer| settings.overlay(layer))?;
        Ok(settings)
    }

    /// `agent` and every layer over it.
    pub fn agent_layers(&self) -> impl Iterator<Item = &AgentSettings> {
        let named = self.workspaces.instances.values().chain(self.routes.values());
        [&self.agent, &self.workspaces.defaults.agent]
            .into_iter()
            .chain(self.agents.values())
            .chain(named.map(|layer| &layer.agent))
    }
}
