//! Checks every layer of a configuration, so that none fails only when it is chosen.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_agent::Agent;
use checkrein_config::{AgentSettings, CommandError, Config, Mistakes};
use checkrein_engine::Registry;
use checkrein_wire::ProviderKind;

use crate::ConfigOptions;

/// The providers that a policy may name. With none in the file, a run takes them from the environment,
/// and any other command calls none.
pub fn provider_ids(config: &Config, args: &ConfigOptions) -> Option<Arc<[String]>> {
    match config.llm.providers.as_slice() {
        [] => args.governs.then(|| {
            ProviderKind::from_environment(None).iter().map(|it| it.id.to_owned()).collect()
        }),
        listed => Some(listed.iter().map(|provider| provider.id.clone()).collect()),
    }
}

/// Checks what only shows once layers are merged: in the settings in use, and in those that each
/// workspace, agent and route would give.
pub async fn merged(
    config: &Config,
    in_use: &AgentSettings,
    registry: &Registry,
    mistakes: &mut Mistakes,
) -> Result<(), CommandError> {
    let workspaces =
        config.workspaces.instances.keys().map(|id| config.agent_for(None, Some(id), None));
    let agents = config.agents.keys().map(|name| config.agent_for(Some(name), None, None));
    let routes = config.routes.keys().map(|name| config.agent_for(None, None, Some(name)));
    let others: Result<Vec<_>, _> = workspaces.chain(agents).chain(routes).collect();
    let others = others.map_err(CommandError::Usage)?;
    let all: Vec<_> = others.iter().chain([in_use]).collect();
    for settings in &all {
        registry.check_loops(settings, mistakes).await;
    }
    check_merged_network(&all, mistakes);
    Ok(())
}

/// A layer may list hosts for another that opens the network, so a list is a mistake only if it is
/// never in force. A credential too can be made up of several layers.
pub fn check_merged_network(all: &[&AgentSettings], mistakes: &mut Mistakes) {
    let place =
        |settings: &AgentSettings, key| settings.written.place_of(&["sandbox", "network", key]);
    let message = "this does nothing while the network is closed. Add `mode: governed` beside it, or remove it.";
    let mut seen = Vec::new();
    for settings in all {
        for (name, credential) in &settings.credentials {
            let place = settings.written.place_of(&["credentials", name]);
            let mistake = place
                .zip(credential.missing_key())
                .map(|(place, key)| place.mistake(format!("a credential needs `{key}`. Add it.")));
            for mistake in
                mistake.into_iter().filter(|it| !seen.contains(&it.to_string())).collect::<Vec<_>>()
            {
                seen.push(mistake.to_string());
                mistakes.push(mistake);
            }
        }
        let Some(key) = settings.sandbox.network.unused_key(settings.opens_hosts()) else {
            continue;
        };
        let mistake = |settings| place(settings, key).map(|place| place.mistake(message));
        let Some(own) = mistake(settings) else { continue };
        let mut open = all.iter().filter(|it| it.sandbox.network.is_open());
        if !seen.contains(&own.to_string())
            && !open.any(|it| mistake(it).is_some_and(|it| it.to_string() == own.to_string()))
        {
            seen.push(own.to_string());
            mistakes.push(own);
        }
    }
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
    let linked_folders =
        [("skills", &layer.sandbox.skills), ("templates", &layer.sandbox.templates)];
    for (key, folder) in linked_folders {
        if let Some(folder) = folder.as_ref().filter(|folder| !folder.is_dir()) {
            mistakes.push(place.under(&["sandbox", key]).mistake(no_folder(folder)));
        }
    }
}

fn no_folder(path: &Path) -> String {
    format!("{} is not a folder. Give one, relative to this file.", path.display())
}
