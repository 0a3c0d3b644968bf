//! Reading the configuration again.

use std::sync::Arc;

use checkrein_model::Timestamp;
use checkrein_store::AuditRecord;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use crate::Server;
use crate::config_files::Configuration;

/// What caused a load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Trigger {
    /// The server started.
    Start,
    /// A file changed.
    File,
    /// The process got SIGHUP.
    Signal,
    /// An admin asked.
    Request,
}

/// How the configuration's last load went.
#[derive(Clone, Serialize, JsonSchema)]
pub struct LoadStatus {
    /// Whether it was put in force.
    pub ok: bool,
    /// Why it was not.
    pub error: Option<String>,
    trigger: Trigger,
    attempted_at: String,
    /// When the configuration in force was loaded.
    loaded_at: String,
    /// How many configurations have been put in force since the start, the first included.
    loads: u64,
    /// The changed keys that take effect only at a start.
    needs_restart: Vec<&'static str>,
}

impl LoadStatus {
    pub(super) fn at_start() -> Self {
        let now = Timestamp::now().to_string();
        Self {
            ok: true,
            error: None,
            trigger: Trigger::Start,
            attempted_at: now.clone(),
            loaded_at: now,
            loads: 1,
            needs_restart: Vec::new(),
        }
    }
}

impl Server {
    /// Puts the configuration in force as it now is, or changes nothing. Either goes to the log and
    /// to the audit trail, as the doing of `by`.
    ///
    /// Call it from a task of its own: dropped midway, it could record a change that is not in force.
    pub async fn reload(&self, trigger: Trigger, by: &str) -> LoadStatus {
        let _reloading = self.rules.reloading.lock().await;
        let (result, now) = (self.try_reload(trigger, by).await, Timestamp::now().to_string());
        let last = LoadStatus { trigger, attempted_at: now.clone(), ..self.load_status() };
        let status = match result {
            Ok(needs_restart) => {
                tracing::info!("reloaded the configuration");
                if !needs_restart.is_empty() {
                    let keys = needs_restart.join("`, `");
                    tracing::warn!("the change to `{keys}` takes effect only after a restart");
                }
                let loads = last.loads + 1;
                LoadStatus { ok: true, error: None, loaded_at: now, loads, needs_restart, ..last }
            }
            Err(error) => {
                tracing::error!(
                    "the configuration was not reloaded, and nothing has changed: {error}"
                );
                let data = json!({"trigger": trigger, "error": error});
                if let Err(error) =
                    self.store.note(AuditRecord::change(by, None, "config.refused", data)).await
                {
                    tracing::error!("a refused reload was not recorded: {error}");
                }
                LoadStatus { ok: false, error: Some(error), ..last }
            }
        };
        *self.rules.status.lock() = status.clone();
        status
    }

    pub(crate) fn load_status(&self) -> LoadStatus {
        self.rules.status.lock().clone()
    }

    async fn try_reload(&self, trigger: Trigger, by: &str) -> Result<Vec<&'static str>, String> {
        let (registry, providers) =
            (self.engine.rules().registry.renewed(), self.gateway.providers());
        let Configuration {
            rule_spec,
            registry,
            providers,
            default_model,
            gateway,
            server,
            mcp_servers,
            needs_restart,
        } = self.rules.source.load(registry, &providers).await?;
        let data = json!({
            "trigger": trigger,
            "policies": rule_spec.policies.placed().map(|(name, ..)| name).collect::<Vec<_>>(),
            "modules": registry.added().map(|module| module.digest()).collect::<Vec<_>>(),
        });
        let record = self.store.note(AuditRecord::change(by, None, "config.reloaded", data));

        let _editing = self.rules.editing.lock().await;
        self.renew(rule_spec.into(), registry, record).await.map_err(|error| error.to_string())?;
        self.rules.apply_pacing(&providers);
        self.granted_calls.reconfigure(Arc::clone(&providers), gateway, default_model);
        self.gateway.reconfigure(providers, gateway);
        self.mcp.reconfigure(mcp_servers);
        self.engine.limit(server.limits);
        self.spans.configure(server.otlp.as_ref());
        *self.settings.write() = server.into();
        Ok(needs_restart)
    }
}
