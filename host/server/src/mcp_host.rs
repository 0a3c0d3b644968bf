//! The admin's MCP servers. Each session has its own connection to each, so no user sees another's state.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;
use checkrein_agent::{FoundServers, ServerDefinition, ServerSandboxes};
use checkrein_config::AgentSettings;
use checkrein_gateway::GatewaySession;
use checkrein_mcp::{Endpoint, Logins};
use checkrein_model::{SessionId, hint};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::Server;

/// Past either, the connection that has been idle for longest is closed. For a local server, each is a process.
const MAX_CONNECTIONS: usize = 256;
const MAX_PER_USER: usize = 32;
const IDLE_TIMEOUT: Duration = Duration::from_secs(1800);
const SWEEP_INTERVAL: Duration = Duration::from_secs(10);

/// What the configuration says of them.
#[derive(Clone)]
pub struct McpServers {
    definitions: Vec<ServerDefinition>,
    sandboxes: Arc<ServerSandboxes>,
}

impl McpServers {
    /// `hidden` is what no server may see. A missing secret is an error, since no user could mend it.
    pub fn new(settings: &AgentSettings, hidden: Vec<PathBuf>) -> Result<Self, String> {
        let found = FoundServers::configured(settings);
        if let Some(warning) = found.warnings().first() {
            return Err(format!(
                "{} Set it, or give the entry `enabled: false`.",
                warning.replace("is left out", "cannot be served")
            ));
        }
        let helper = std::env::current_exe()
            .map_err(|error| format!("this program cannot be found: {error}."))?;
        let sandboxes = ServerSandboxes {
            settings: settings.sandbox.clone(),
            backend: Default::default(),
            run: None,
            hidden,
            protected: Vec::new(),
            helper,
        };
        Ok(Self { definitions: found.ready(), sandboxes: sandboxes.into() })
    }

    /// All that a connection to a server was made from.
    fn recipe(&self, name: &str) -> Option<String> {
        let definition = self.definitions.iter().find(|it| it.name == name)?;
        Some(format!("{:?} {:?}", definition.settings, self.sandboxes.settings))
    }
}

struct Open {
    endpoint: Arc<Endpoint>,
    gateway_session: Arc<GatewaySession>,
    used: Instant,
}

/// By session and server.
type Connections = HashMap<(SessionId, String), Open>;

pub struct McpHost {
    logins: Option<Logins>,
    state: Mutex<(McpServers, Connections)>,
}

impl McpHost {
    pub fn new(servers: McpServers, logins: Option<Logins>) -> Self {
        Self { logins, state: Mutex::new((servers, HashMap::new())) }
    }

    /// Closes the connections to each server that has changed or gone.
    pub fn reconfigure(&self, servers: McpServers) {
        let (old, open) = &mut *self.state.lock();
        open.retain(|(_, name), _| old.recipe(name) == servers.recipe(name));
        *old = servers;
    }

    pub fn endpoint(
        &self,
        name: &str,
        gateway_session: Arc<GatewaySession>,
    ) -> Result<Arc<Endpoint>, (StatusCode, String)> {
        let (servers, open) = &mut *self.state.lock();
        let record = gateway_session.session().record();
        let key = (record.id.clone(), name.to_owned());
        if let Some(known) = open.get_mut(&key) {
            known.used = Instant::now();
            return Ok(Arc::clone(&known.endpoint));
        }
        let Some(definition) = servers.definitions.iter().find(|it| it.name == name) else {
            let hint = match servers.definitions.is_empty() {
                true => "An admin can add one under `agent.mcp_servers`.".into(),
                false => hint(name, servers.definitions.iter().map(|it| it.name.as_str())),
            };
            return Err((StatusCode::NOT_FOUND, format!("there is no such MCP server. {hint}")));
        };
        let is_users = |it: &Open| it.gateway_session.session().record().user == record.user;
        let is_users_limit = open.values().filter(|it| is_users(it)).count() >= MAX_PER_USER;
        if is_users_limit || open.len() >= MAX_CONNECTIONS {
            let idle = open.iter().filter(|(_, it)| {
                !it.endpoint.relay().is_busy() && (is_users(it) || !is_users_limit)
            });
            let busy = format!(
                "{MAX_PER_USER} MCP connections of yours, or {MAX_CONNECTIONS} in all, are at work. Try again soon."
            );
            let oldest = idle.min_by_key(|(_, it)| it.used).map(|(key, _)| key.clone());
            open.remove(&oldest.ok_or((StatusCode::TOO_MANY_REQUESTS, busy))?);
        }
        let endpoint =
            definition.endpoint(&servers.sandboxes, self.logins.clone(), gateway_session.clone());
        let endpoint = Arc::new(endpoint.map_err(|cause| {
            (StatusCode::BAD_GATEWAY, format!("the MCP server cannot be served: {cause}."))
        })?);
        open.insert(
            key,
            Open { endpoint: Arc::clone(&endpoint), gateway_session, used: Instant::now() },
        );
        Ok(endpoint)
    }
}

/// Closes the connections that are idle or whose sessions have ended, and all of them once the server stops.
pub async fn sweep(server: Arc<Server>) {
    while tokio::time::timeout(SWEEP_INTERVAL, server.stopping()).await.is_err() {
        let is_wanted = |it: &Open| {
            !it.gateway_session.session().has_ended()
                && (it.endpoint.relay().is_busy() || it.used.elapsed() < IDLE_TIMEOUT)
        };
        server.mcp.state.lock().1.retain(|_, it| is_wanted(it));
    }
    server.mcp.state.lock().1.clear();
}
