//! Checks every layer of a configuration, so that none fails only when it is chosen.

use std::path::{Path, PathBuf};

use checkrein_agent::Agent;
use checkrein_engine::Registry;
use checkrein_model::Mistakes;
use checkrein_model::config::{AgentSettings, Config};

use crate::exit::Fault;

/// Checks the loops of the settings in use, and of those that each workspace, agent and route would give.
pub async fn loops(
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

/// Checks the parts of a layer that depend on this machine.
pub fn layer(layer: &AgentSettings, adapters: &[PathBuf], mistakes: &mut Mistakes) {
    let Some(place) = &layer.place else { return };
    if let Err(error) = Agent::check_name(layer.agent(), adapters) {
        mistakes.push(place.under(&["default"]).mistake(error.to_string()));
    }
    for (index, path) in
        layer.sandbox.read_paths.iter().flatten().enumerate().filter(|(_, path)| !path.exists())
    {
        let message = format!(
            "{} does not exist. Give a file or a folder, relative to this file.",
            path.display()
        );
        mistakes.push(place.under(&["sandbox", "read_paths"]).under(&[index]).mistake(message));
    }
    if let Some(folder) = layer.working_dir.as_ref().filter(|folder| !folder.is_dir()) {
        mistakes.push(place.under(&["working_dir"]).mistake(no_folder(folder)));
    }
    let lent = [("skills", &layer.sandbox.skills), ("templates", &layer.sandbox.templates)];
    for (key, folder) in lent {
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            mistakes.push(place.under(&["sandbox", key]).mistake(no_folder(folder)));
        }
    }
}

fn no_folder(path: &Path) -> String {
    format!("{} is not a folder. Give one, relative to this file.", path.display())
}
