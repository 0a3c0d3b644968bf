//! A configuration's rules for every agent at once, as a server and a replay need them.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_agent::{Agent, RunError, sample_run, unrouted};
use checkrein_model::config::AgentSettings;
use checkrein_runtime::{ManifestEntry, Runtime};
use checkrein_server::{AgentPlan, Blueprint, Manifests};

use super::layers::layered;
use super::{Setup, agent_settings};
use crate::args::ConfigArgs;
use crate::exit::Fault;

/// Agents by name.
pub type Agents = BTreeMap<String, Arc<Adapter>>;

pub struct Adapter(Agent);

#[async_trait::async_trait]
impl Manifests for Adapter {
    async fn manifest(
        &self,
        settings: &AgentSettings,
    ) -> Result<BTreeMap<String, ManifestEntry>, String> {
        sample_manifest(&self.0, settings).await.map_err(|error| error.to_string())
    }
}

/// How each of these settings would reach the agent, whatever the model.
pub async fn sample_manifest(
    agent: &Agent,
    settings: &AgentSettings,
) -> Result<BTreeMap<String, ManifestEntry>, RunError> {
    let run = sample_run(&unrouted("model", agent.wires()[0]));
    Ok(agent.render(settings, run).await?.unwrap_or_default().manifest)
}

fn named(agent: Agent) -> (String, Arc<Adapter>) {
    (agent.name().to_owned(), Adapter(agent).into())
}

/// The agents that come with Checkrein.
pub async fn own_agents(runtime: &Runtime) -> Result<Agents, Fault> {
    Ok(Agent::own(runtime).await?.into_iter().map(named).collect())
}

impl Setup {
    /// `known` is from [`own_agents`]. The layers that `args` chooses apply to every agent.
    pub fn blueprint(&self, mut known: Agents, args: &ConfigArgs) -> Result<Blueprint, Fault> {
        let Self { config, agent_file, .. } = self;
        known.extend(self.adapters.iter().cloned().map(named));
        let mut agents = BTreeMap::new();
        for name in known.keys().chain(config.agents.keys()) {
            let args = ConfigArgs { agent: Some(name.clone()), ..args.clone() };
            let settings = agent_settings(config, &args, agent_file.as_ref())?;
            let adapter = known.get(settings.agent()).cloned();
            let adapter = adapter.ok_or_else(|| {
                Fault::usage(format!("there is no agent `{}`.", settings.agent()))
            })?;
            let configured = config.agents.contains_key(name);
            // An entry of `agents` under a name of its own must be asked for by that name.
            let described = adapter.0.description().filter(|_| adapter.0.name() == name);
            let recognised_by = described.map(|it| it.recognised_by.clone()).unwrap_or_default();
            let tools = adapter.0.tools();
            agents.insert(
                name.clone(),
                AgentPlan { settings, configured, tools, recognised_by, adapter },
            );
        }
        let agent = layered(config, None, args, agent_file.as_ref())?;
        Ok(Blueprint {
            policies: config.policies.clone(),
            labels: config.labels.clone(),
            agent,
            unnamed: None,
            agents,
        })
    }
}
