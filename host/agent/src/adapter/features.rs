//! The settings that are passed to an adapter.

use std::collections::BTreeMap;

use checkrein_config::{AgentSettings, SEARCH_CREDENTIALS};
use checkrein_model::Secret;
use serde_json::{Value, json};

/// A run's settings with their defaults filled in.
#[derive(Clone)]
pub struct Features {
    /// The settings as the adapter reads them from `run.settings`.
    pub shown: Value,
    /// The host's variable for each search credential in the configuration.
    pub configured: BTreeMap<String, String>,
    /// What the sandbox gets in the place of each search credential, by its secret's name.
    pub stand_ins: BTreeMap<String, Secret>,
}

impl Default for Features {
    fn default() -> Self {
        Self::new(&AgentSettings::default())
    }
}

/// The name by which an adapter asks for a search credential.
pub fn secret_name(key: &str) -> String {
    format!("search.{key}")
}

impl Features {
    /// Reads no secret. With search off, none is granted.
    pub fn new(settings: &AgentSettings) -> Self {
        let (compaction, search) = (&settings.context_compaction, &settings.web_search);
        let (enabled, searxng) = (search.enabled.unwrap_or(false), &search.searxng);
        let grant =
            |key| (enabled && search.credentials.contains_key(key)).then(|| secret_name(key));
        let shown = json!({
            "auto_approve": settings.auto_approve.unwrap_or(true),
            "context_compaction": {
                "auto": compaction.auto.unwrap_or(true),
                "threshold_percent": compaction.threshold_percent,
                "prune": compaction.prune.unwrap_or(true),
            },
            "web_search": {
                "enabled": enabled,
                "providers": search.providers.as_deref().unwrap_or_default(),
                "exclude": search.exclude.as_deref().unwrap_or_default(),
                "timeout_seconds": search.timeout_seconds,
                "credentials": Value::from_iter(SEARCH_CREDENTIALS.map(|key| (key, grant(key)))),
                "searxng": {
                    "endpoint": searxng.endpoint,
                    "categories": searxng.categories,
                    "engines": searxng.engines,
                    "language": searxng.language,
                    "safesearch": searxng.safesearch,
                },
            },
            "shell": {"program": settings.shell.program, "timeout_seconds": settings.shell.timeout_seconds},
            "network": settings.sandbox.network.is_open(),
            "mcp_servers": [],
            "continuing": false,
            "model_is_chosen": true,
            "subscription": false,
        });
        let configured = search.credentials.clone().into_iter().collect();
        Self { shown, configured, stand_ins: BTreeMap::new() }
    }

    /// Reads the granted secrets from the environment, by their keys, and withdraws the grant of each that is not set.
    pub fn read_secrets(&mut self) -> Vec<(String, Secret)> {
        let mut secrets = Vec::new();
        for (key, variable) in &self.configured {
            let grant = &mut self.shown["web_search"]["credentials"][key];
            match checkrein_gateway::secret_from(variable).ok().filter(|_| !grant.is_null()) {
                Some(secret) => secrets.push((key.clone(), secret)),
                None => *grant = Value::Null,
            }
        }
        secrets
    }

    /// Tells the adapter whether the sandbox has a network.
    pub fn set_network(&mut self, is_open: bool) {
        self.shown["network"] = is_open.into();
    }

    /// Tells the adapter of the MCP servers that the host serves at the gateway's address, and the token that they take.
    pub fn set_mcp_servers<'a>(
        &mut self,
        names: impl Iterator<Item = &'a str>,
        gateway_url: &str,
        token: &str,
    ) {
        let server = |name| json!({"name": name, "url": format!("{gateway_url}/mcp/{name}"), "headers": {"Authorization": format!("Bearer {token}")}});
        self.shown["mcp_servers"] = names.map(server).collect();
    }

    /// Tells the adapter whether the agent is to go on with its last conversation.
    pub fn set_continuing(&mut self, is_continuing: bool) {
        self.shown["continuing"] = is_continuing.into();
    }

    /// Tells the adapter whether the run's model was named, or the agent is to make its own choice.
    pub fn set_model_is_chosen(&mut self, is_chosen: bool) {
        self.shown["model_is_chosen"] = is_chosen.into();
    }

    /// Tells the adapter whether the provider takes the user's login.
    pub fn set_subscription(&mut self, is_covered: bool) {
        self.shown["subscription"] = is_covered.into();
    }

    pub fn is_searching(&self) -> bool {
        self.shown["web_search"]["enabled"] == true
    }

    /// The names of the search secrets that the adapter may ask for.
    pub fn granted(&self) -> impl Iterator<Item = &str> {
        let grants = self.shown["web_search"]["credentials"].as_object();
        grants.into_iter().flatten().filter_map(|(_, grant)| grant.as_str())
    }
}
