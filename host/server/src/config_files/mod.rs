//! The server's configuration as files: loading them, and noticing when they change.
//!
//! They are polled. Following each path anew sees a rename, a swapped symbolic link and a network
//! folder alike, which no kernel watch does.

mod stamp;

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::{CommandError, Config, Document, GatewaySettings, ServerSettings, folders};
use checkrein_engine::Registry;
use checkrein_gateway::Providers;
use checkrein_setup::{Agents, ConfigOptions, RuleSpec, Setup, UnloadedConfig, bundled_agents};
use parking_lot::Mutex;
use tokio::signal::unix::Signal;
use tokio::sync::OnceCell;

use self::stamp::Stamp;
use crate::accounts::SYSTEM;
use crate::rules::Trigger;
use crate::{Server, export, identity_provider, webhook};

const POLL: Duration = Duration::from_millis(100);

/// How many polls a change must last unaltered, so that a file is not read half written.
const POLLS_TO_SETTLE: u32 = 4;

/// All that a server takes from its configuration.
pub struct Configuration {
    /// The policies, labels and agents.
    pub rule_spec: RuleSpec,
    /// The handlers, with those of `policy_modules`.
    pub registry: Registry,
    /// Where model requests go.
    pub providers: Arc<Providers>,
    /// The model for policies' own calls.
    pub default_model: Option<String>,
    /// The `gateway` block.
    pub gateway: GatewaySettings,
    /// The `server` block.
    pub server: ServerSettings,
    /// What `/mcp` serves.
    pub mcp_servers: crate::mcp_host::McpServers,
    /// The keys that differ from those at the start, and that only a start reads.
    pub needs_restart: Vec<&'static str>,
}

/// The files that a server reads its configuration from.
pub struct ConfigFiles {
    args: ConfigOptions,
    /// The files as the last load found them, whether or not it was put in force.
    seen: Mutex<Stamp>,
    /// The keys that only a start reads, as it read them.
    fixed: Mutex<Option<Vec<(&'static str, String)>>>,
    /// The agents that no file changes.
    agents: OnceCell<Agents>,
    /// The server's data folder, once it is known. No MCP server may see it.
    pub data_folder: std::sync::OnceLock<std::path::PathBuf>,
}

impl ConfigFiles {
    /// Nothing is read yet.
    pub fn new(args: ConfigOptions) -> Self {
        let seen = Stamp::of(args.config.iter().cloned().collect()).into();
        Self {
            args,
            seen,
            fixed: Mutex::default(),
            agents: OnceCell::new(),
            data_folder: Default::default(),
        }
    }

    /// Each stamp is taken before its file is read, so that no later change is missed.
    pub fn read(&self) -> Result<UnloadedConfig<'_>, CommandError> {
        let own = Stamp::of(self.args.config.iter().cloned().collect());
        let unloaded =
            UnloadedConfig::read(&self.args).map(UnloadedConfig::with_providers_from_environment);
        let mut seen = unloaded
            .as_ref()
            .map_or_else(|_| own.clone(), |unloaded| Stamp::of(unloaded.sources()));
        seen.files.iter_mut().zip(own.files).for_each(|(later, earlier)| *later = earlier);
        *self.seen.lock() = seen;
        unloaded
    }

    /// What a server takes from a setup that was read from these files.
    pub async fn configuration(&self, setup: Setup) -> Result<Configuration, CommandError> {
        let agents = self.agents.get_or_try_init(|| bundled_agents(&setup.runtime)).await?;
        let rule_spec = setup.rule_spec(agents.clone(), &self.args)?;
        let hidden = [self.data_folder.get().cloned(), folders::data(), folders::cache()]
            .into_iter()
            .flatten()
            .chain(setup.config.llm.credential_files())
            .collect();
        let mcp_servers =
            crate::mcp_host::McpServers::new(&setup.agent, hidden).map_err(CommandError::Usage)?;
        let Setup { config, registry, providers, .. } = setup;
        check_secrets(&config.server).map_err(CommandError::Usage)?;
        providers.refresh_catalog(folders::cache().as_deref()).await;

        let now = fixed_keys(&config);
        let at_start = self.fixed.lock().get_or_insert_with(|| now.clone()).clone();
        let changed = now.into_iter().filter(|key| !at_start.contains(key));
        Ok(Configuration {
            rule_spec,
            registry,
            providers,
            default_model: config.llm.default_model,
            gateway: config.gateway,
            server: config.server,
            mcp_servers,
            needs_restart: changed.map(|(key, _)| key).collect(),
        })
    }

    /// Reloads on SIGHUP, and when a change has settled.
    pub async fn watch(self: Arc<Self>, server: Arc<Server>, mut hangup: Signal) {
        let (mut last, mut unaltered) = (Stamp::default(), 0_u32);
        loop {
            if let Ok(Some(())) = tokio::time::timeout(POLL, hangup.recv()).await {
                server.reload(Trigger::Signal, SYSTEM).await;
                continue;
            }
            let seen = self.seen.lock().clone();
            let Ok(now) = tokio::task::spawn_blocking(move || seen.renewed()).await else { return };
            unaltered = if now == last { unaltered.saturating_add(1) } else { 0 };
            last = now;
            if unaltered >= POLLS_TO_SETTLE && last != *self.seen.lock() {
                server.reload(Trigger::File, SYSTEM).await;
                unaltered = 0;
            }
        }
    }

    /// Reads and checks the files again, or says what is wrong. Their modules are added to `registry`, and
    /// their providers carry on from `providers`.
    pub(crate) async fn load(
        &self,
        registry: Registry,
        providers: &Providers,
    ) -> Result<Configuration, String> {
        let loading = async {
            let path = self.args.config.as_deref();
            // A pipe has been read already, and would now seem to hold no policies.
            if let Some(path) = path.filter(|path| path.exists() && !path.is_file()) {
                let seen = self.seen.lock().renewed();
                *self.seen.lock() = seen;
                return Err(refusal(
                    path,
                    "is not a regular file. Restart the server to read it again",
                ));
            }
            let unloaded = self.read()?;
            let is_empty = |path: &&Path| {
                let document =
                    fs::read(path).ok().and_then(|bytes| Document::parse(path, &bytes).ok());
                document.is_some_and(|document| document.value().is_null())
            };
            if let Some(path) = path.filter(is_empty) {
                return Err(refusal(
                    path,
                    "is empty, as if half written. To have no settings, write `{}`",
                ));
            }
            let configuration =
                self.configuration(unloaded.load(registry, Some(providers)).await?).await?;
            let seen = self.seen.lock().clone();
            if seen != seen.renewed() {
                return Err(CommandError::usage(
                    "a file changed while it was read. It will be read again.",
                ));
            }
            Ok(configuration)
        };
        loading.await.map_err(|fault| fault.cause())
    }
}

/// Fails if a variable that the `server` block names will not do.
fn check_secrets(settings: &ServerSettings) -> Result<(), String> {
    settings.webhook.as_ref().map(webhook::Receiver::of).transpose()?;
    settings.otlp.as_ref().map(export::Collector::of).transpose()?;
    settings.oidc.as_ref().map(identity_provider::client_secret).transpose().map(drop)
}

fn refusal(path: &Path, why: &str) -> CommandError {
    CommandError::usage(format!("{} {why}.", path.display()))
}

/// The keys that only a start reads, each with its value.
fn fixed_keys(config: &Config) -> Vec<(&'static str, String)> {
    vec![
        ("store", format!("{:?}", config.store)),
        ("server.tls", format!("{:?}", config.server.tls)),
    ]
}
