//! A server with its secrets read, ready to be connected to.

use checkrein_config::{McpServerSettings, Scalar};
use checkrein_gateway::secret_from;
use checkrein_mcp::{Logins, Remote};
use checkrein_model::{Secret, http_url};
use indexmap::IndexMap;

/// One MCP server.
#[derive(Clone)]
pub struct ServerDefinition {
    /// The name under which it is served.
    pub name: String,
    /// Its settings.
    pub settings: McpServerSettings,
    /// The secret variables or headers that came with a definition in another program's file.
    pub(super) given: Vec<(String, Secret)>,
    /// The values of the variables that such a definition put into its arguments or address.
    pub(super) expanded: Vec<Secret>,
}

impl ServerDefinition {
    /// A server as the configuration defines it.
    pub fn new(name: &str, settings: McpServerSettings) -> Self {
        Self { name: name.into(), settings, given: Vec::new(), expanded: Vec::new() }
    }

    /// Its secret variables, or else its secret headers.
    pub(super) fn secrets(&self) -> Result<Vec<(String, Secret)>, String> {
        let McpServerSettings { secret_env, secret_headers, .. } = &self.settings;
        let read = |(name, variable): (&String, &String)| {
            let value = std::env::var(variable).ok().filter(|it| !it.trim().is_empty());
            Ok((name.clone(), Secret::new(value.ok_or(format!("`{variable}` is not set"))?.trim())))
        };
        self.given
            .iter()
            .cloned()
            .map(Ok)
            .chain(secret_env.iter().chain(secret_headers).map(read))
            .collect()
    }

    /// Why it cannot be served, if a secret is missing.
    pub fn check(&self) -> Result<(), String> {
        self.secrets().and(self.remote(None)).map(drop)
    }

    /// How to reach it, unless it is local.
    pub fn remote(&self, logins: Option<Logins>) -> Result<Option<Remote>, String> {
        let Some(url) = self.settings.url.as_deref().and_then(http_url) else { return Ok(None) };
        let oauth = self.settings.oauth.clone().unwrap_or_default();
        let client_secret = oauth
            .client_secret_env
            .as_ref()
            .map(|name| secret_from(name).map_err(|problem| format!("`{name}` {problem}")));
        Ok(Some(Remote {
            url,
            headers: texts(&self.settings.headers),
            secret_headers: self.secrets()?,
            client_secret: client_secret.transpose()?,
            oauth,
            logins,
        }))
    }
}

pub(super) fn texts(map: &IndexMap<String, Scalar>) -> Vec<(String, String)> {
    map.iter().map(|(name, value)| (name.clone(), value.to_string())).collect()
}
