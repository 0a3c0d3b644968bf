//! A configuration's rules for every agent at once, as a server and a replay need them.

use std::collections::BTreeMap;

use checkrein_agent::Agent;
use checkrein_model::ToolMap;
use checkrein_runtime::Runtime;
use checkrein_server::{AgentPlan, Blueprint};

use super::{Setup, agent_settings};
use crate::args::ConfigArgs;
use crate::exit::Fault;

fn named(agent: &Agent) -> (String, ToolMap) {
    (agent.name().to_owned(), agent.tools())
}

/// The tools of each agent that comes with Checkrein.
pub async fn own_tools(runtime: &Runtime) -> Result<BTreeMap<String, ToolMap>, Fault> {
    Ok(Agent::own(runtime).await?.iter().map(named).collect())
}

impl Setup {
    /// `tools` is from [`own_tools`]. The layers that `args` chooses apply to every agent.
    pub fn blueprint(
        &self,
        mut tools: BTreeMap<String, ToolMap>,
        args: &ConfigArgs,
    ) -> Result<Blueprint, Fault> {
        let Self { config, agent_file, .. } = self;
        tools.extend(self.adapters.iter().map(named));
        let mut agents = BTreeMap::new();
        for name in tools.keys().chain(config.agents.keys()) {
            let args = ConfigArgs { agent: Some(name.clone()), ..args.clone() };
            let settings = agent_settings(config, &args, agent_file.as_ref())?;
            let tools = tools.get(settings.agent()).cloned().unwrap_or_default();
            let configured = config.agents.contains_key(name);
            agents.insert(name.clone(), AgentPlan { settings, configured, tools });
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
