//! A configuration's rules for every agent at once, as a server and a replay need them.

use std::collections::BTreeMap;
use std::sync::Arc;

use checkrein_agent::{Agent, sample_run, unrouted};
use checkrein_model::config::AgentSettings;
use checkrein_runtime::{ManifestEntry, Runtime};
use checkrein_server::{AgentPlan, Blueprint, Manifests};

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
        let run = sample_run(&unrouted("model", self.0.wires()[0]));
        Ok(self
            .0
            .render(settings, run)
            .await
            .map_err(|error| error.to_string())?
            .unwrap_or_default()
            .manifest)
    }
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
            agents.insert(
                name.clone(),
                AgentPlan { settings, configured, tools: adapter.0.tools(), adapter },
            );
        }
        let agent = config.agent_for(None, args.workspace.as_deref(), args.route.as_deref());
        let mut agent = agent.map_err(Fault::Usage)?;
        agent_file.iter().try_for_each(|layer| agent.overlay(layer)).map_err(Fault::Usage)?;
        Ok(Blueprint {
            policies: config.policies.clone(),
            labels: config.labels.clone(),
            agent,
            agents,
        })
    }
}
