//! What a server's admin has edited in the agent's settings. The edits are applied over all of the
//! run's local layers.

use checkrein_api::{Client, ClientError, Policy, SESSIONS};
use checkrein_config::{AgentSettings, CommandError, LoopGate};
use futures_util::TryStreamExt;
use reqwest::StatusCode;
use serde_json::{Value, json};
use tokio::sync::Mutex;

/// The edited keys that the run ignores, because the server applies them itself at its agent level.
const APPLIED_BY_SERVER: [&str; 3] = ["approval_mode", "auto_title", "policy_tools"];

/// The edits to one agent's settings, which are fetched again before each turn.
pub struct Edits {
    client: Client,
    agent: String,
    /// The local settings, without the edits.
    local: AgentSettings,
    /// The edits as they were last applied.
    applied: Mutex<Value>,
}

impl Edits {
    /// Fetches the edits, and also gives the local settings with the edits applied.
    pub async fn fetch(
        client: &Client,
        agent: &str,
        local: AgentSettings,
    ) -> Result<(Self, AgentSettings), CommandError> {
        let mut edits =
            Self { client: client.clone(), agent: agent.into(), local, applied: json!({}).into() };
        let current = edits.current().await?;
        let settings = edits.local.edited(&current)?;
        *edits.applied.get_mut() = current;
        Ok((edits, settings))
    }

    async fn current(&self) -> Result<Value, ClientError> {
        let mut edits = match self
            .client
            .get::<Value>(&format!("/v1/agents/{}/edits", self.agent), &[])
            .await
        {
            // An agent that the server does not know is reported later, with a remedy, when the session
            // is opened.
            Err(error) if error.is(StatusCode::NOT_FOUND) => json!({}),
            other => other?,
        };
        edits
            .as_object_mut()
            .into_iter()
            .for_each(|it| it.retain(|key, _| !APPLIED_BY_SERVER.contains(&key.as_str())));
        Ok(edits)
    }

    /// The gates of a loop, unless the edits have done away with it.
    fn gates(&self, edits: &Value, loop_id: &str) -> Option<Vec<LoopGate>> {
        Some(self.local.edited(edits).ok()?.find_loop(loop_id).ok()?.gates)
    }

    /// Brings a loop's gates, which are policies of `session`, up to date with the latest edits. A gate
    /// that stays keeps its counts.
    pub async fn renew_gates(&self, session: &str, loop_id: &str) -> Result<(), ClientError> {
        let (mut applied, current) = (self.applied.lock().await, self.current().await?);
        let changed = self
            .gates(&applied, loop_id)
            .zip(self.gates(&current, loop_id))
            .filter(|_| *applied != current);
        let Some((old, new)) = changed else { return Ok(()) };
        let (client, path) = (&self.client, format!("{SESSIONS}/{session}/policies"));
        let attached: Vec<Policy> = client.list(&path, &[]).try_collect().await?;
        let path_of = |gate: &LoopGate| {
            attached.iter().find(|it| it.name == gate.handler).map(|it| format!("{path}/{}", it.id))
        };
        for gate in &new {
            match path_of(gate) {
                Some(own) => client.patch::<Value>(&own, &gate.entry).await?,
                None => client.post(&path, &gate.entry).await?,
            };
        }
        let gone: Vec<_> = old
            .iter()
            .filter(|gate| new.iter().all(|it| it.handler != gate.handler))
            .filter_map(path_of)
            .collect();
        for own in gone {
            client.delete::<Value>(&own).await?;
        }
        *applied = current;
        Ok(())
    }
}
