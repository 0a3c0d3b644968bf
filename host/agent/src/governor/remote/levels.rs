//! The policies of local files, as session policies at a server.

use checkrein_api::NewPolicy;
use checkrein_config::{AgentSettings, Config, Loop, Mistakes, Place, PolicyEntries};
use serde_json::{Value, json};

/// One level's entries as a server takes them, each with its place in a file if it has one.
pub type LevelPolicies = Vec<(NewPolicy, Option<Place>)>;

/// Only an admin may attach a policy that masks, so a preset's is left to the server.
fn is_left_to_the_server(config: &Config, name: &str, place: &Place) -> bool {
    config.preset.is_some_and(|preset| preset.is_for_admins(name, place))
}

/// The name of the preset's entry that is not sent, if there is one.
pub fn left_to_the_server(config: &Config) -> Option<&str> {
    let mut entries = config.policies.placed();
    entries
        .find(|(name, _, place)| is_left_to_the_server(config, name, place))
        .map(|(name, ..)| name)
}

/// Notes a mistake for each key that cannot be sent to a server with a session, so that no rule is
/// silently dropped.
pub fn check_sendable(
    config: &Config,
    root: Option<Place>,
    agent_file: Option<&AgentSettings>,
    settings: &AgentSettings,
    mistakes: &mut Mistakes,
) {
    let mut refuse = |place: Option<&Place>, key: &str| {
        let message = format!(
            "`{key}` cannot be sent to a server. Have its admin add this there, and remove it here."
        );
        mistakes.extend(place.map(|place| place.under(&[key]).mistake(message)));
    };
    if !config.policy_modules.is_empty() {
        refuse(root.as_ref(), "policy_modules");
    }
    if !config.handlers.is_empty() {
        refuse(root.as_ref(), "handlers");
    }
    if !config.labels.is_empty() {
        refuse(root.as_ref(), "labels");
    }
    if !settings.labels.is_empty() {
        let layers = config.agent_layers().chain(agent_file);
        let labelled = layers.filter(|layer| !layer.labels.is_empty());
        labelled.for_each(|layer| refuse(layer.place.as_ref(), "labels"));
    }
    if !settings.tools.is_empty() {
        let layers = config.agent_layers().chain(agent_file);
        let describing = layers.filter(|layer| !layer.tools.is_empty());
        describing.for_each(|layer| refuse(layer.place.as_ref(), "tools"));
    }
}

/// The levels that have policies, in the order that they run. The loop's gates come first in the agent level.
pub fn session_levels(
    config: &Config,
    settings: &AgentSettings,
    run_loop: &Loop,
) -> Vec<LevelPolicies> {
    let named = |mut entry: Value, name: &str, timeout: Option<u64>| {
        entry["ask_timeout"] = json!(timeout.or(settings.ask_timeout));
        NewPolicy::named(name, entry)
    };
    let level = |entries: &PolicyEntries| -> LevelPolicies {
        // Making a title calls a model, so only the server can switch that on.
        let entries = entries.placed().filter(|(name, _, place)| {
            *name != "agent.auto_title" && !is_left_to_the_server(config, name, place)
        });
        let sent = entries.map(|(name, entry, place)| {
            let flat = entry.flat().map_or_else(|_| place.value().clone(), |flat| json!(flat));
            (named(flat, name, entry.ask_timeout), Some(place.clone()))
        });
        sent.collect()
    };
    let gates = run_loop.gates.iter().map(|gate| {
        let place = settings.written.place_of(&["loops", &run_loop.id, "gates", &gate.key]);
        (
            named(gate.entry.clone(), &gate.handler, None),
            place.filter(|_| settings.loops.contains_key(&run_loop.id)),
        )
    });
    let levels = [gates.chain(level(&settings.policies)).collect(), level(&config.policies)];
    levels.into_iter().filter(|level| !level.is_empty()).collect()
}
