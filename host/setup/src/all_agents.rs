//! A configuration's rules for every agent at once, as a server and a replay need them.

use std::collections::BTreeMap;

use checkrein_agent::Agent;
use checkrein_config::CommandError;
use checkrein_runtime::Runtime;

use crate::layers::layered;
use crate::{AgentSpec, ConfigOptions, RuleSpec, Setup, agent_settings};

/// Agents by name.
pub type Agents = BTreeMap<String, Agent>;

fn named(agent: Agent) -> (String, Agent) {
    (agent.name().to_owned(), agent)
}

/// The agents that come with Checkrein.
pub async fn bundled_agents(runtime: &Runtime) -> Result<Agents, CommandError> {
    Ok(Agent::all_bundled(runtime).await?.into_iter().map(named).collect())
}

impl Setup {
    /// `known` is from [`bundled_agents`]. The layers that `args` chooses apply to every agent.
    pub fn rule_spec(
        &self,
        mut known: Agents,
        args: &ConfigOptions,
    ) -> Result<RuleSpec, CommandError> {
        let Self { config, agent_file, .. } = self;
        known.extend(self.adapters.iter().cloned().map(named));
        let mut agents = BTreeMap::new();
        for name in known.keys().chain(config.agents.keys()) {
            let args = ConfigOptions { agent: Some(name.clone()), ..args.clone() };
            let settings = agent_settings(config, &args, agent_file.as_ref())?;
            let adapter = known.get(settings.agent()).cloned();
            let adapter = adapter.ok_or_else(|| {
                CommandError::usage(format!("there is no agent `{}`.", settings.agent()))
            })?;
            let configured = config.agents.contains_key(name);
            // An entry of `agents` under a name of its own must be asked for by that name.
            let described = adapter.description().filter(|_| adapter.name() == name);
            let recognised_by = described.map(|it| it.recognised_by.clone()).unwrap_or_default();
            let tools = adapter.tools();
            agents.insert(
                name.clone(),
                AgentSpec { settings, configured, tools, recognised_by, adapter },
            );
        }
        let agent = layered(config, None, args, agent_file.as_ref())?;
        Ok(RuleSpec {
            policies: config.policies.clone(),
            teams: config.teams.clone().into_iter().collect(),
            labels: config.labels.clone(),
            agent,
            unnamed: None,
            agents,
        })
    }
}
