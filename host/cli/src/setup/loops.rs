//! Checks the loops of a configuration, so that none fails only when it is chosen.

use checkrein_engine::Registry;
use checkrein_model::Mistakes;
use checkrein_model::config::{AgentSettings, Config};

use crate::exit::Fault;

/// Checks the settings in use, and those that each workspace, agent and route would give.
pub async fn check(
    config: &Config,
    in_use: &AgentSettings,
    registry: &Registry,
    mistakes: &mut Mistakes,
) -> Result<(), Fault> {
    let workspaces =
        config.workspaces.instances.keys().map(|id| config.agent_for(None, Some(id), None));
    let agents = config.agents.keys().map(|name| config.agent_for(Some(name), None, None));
    let routes = config.routes.keys().map(|name| config.agent_for(None, None, Some(name)));
    let others: Result<Vec<_>, _> = workspaces.chain(agents).chain(routes).collect();
    for settings in others.map_err(Fault::Usage)?.iter().chain([in_use]).collect::<Vec<_>>() {
        registry.check_loops(settings, mistakes).await;
    }
    Ok(())
}
