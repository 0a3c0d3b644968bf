//! Checks the loops of a configuration, so that none fails only when it is chosen.

use checkrein_engine::Registry;
use checkrein_model::config::{AgentSettings, Config, Gate, Loop, PolicyEntry};
use checkrein_model::schema::Problem;
use checkrein_model::{Level, Mistakes};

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
        settings.check_loops(mistakes);
        for (id, own) in &settings.loops {
            // One that is off is looked up too, or a misspelt name would leave its gate on.
            let mut all = own.clone();
            all.gates
                .values_mut()
                .filter(|it| matches!(it, Some(Gate::Switch(false))))
                .for_each(|it| *it = None);
            for gate in Loop::new(id, &all).gates {
                let is_off = matches!(own.gates.get(&gate.key), Some(Some(Gate::Switch(false))));
                let attached = match PolicyEntry::read(&gate.entry) {
                    Ok(entry) => registry.attach(Level::Session, &gate.handler, &entry).await,
                    Err(problems) => Err(problems),
                };
                for Problem { path, message } in attached
                    .err()
                    .into_iter()
                    .flatten()
                    .filter(|it| !is_off || it.path == ["handler"])
                {
                    let parameter = path.iter().skip(1).map(String::as_str);
                    let keys: Vec<_> =
                        ["loops", id, "gates", &gate.key].into_iter().chain(parameter).collect();
                    mistakes.extend(settings.written.place_of(&keys).map(|it| it.mistake(message)));
                }
            }
        }
    }
    Ok(())
}
