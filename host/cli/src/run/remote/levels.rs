//! The policies of local files, as session policies at a server.

use checkrein_model::Place;
use checkrein_model::config::{AgentSettings, Config, Loop, PolicyEntries};
use serde_json::{Value, json};

use crate::presets;
use crate::setup::Draft;

/// One level's entries as a server takes them, each with its place in a file if it has one.
pub type Level = Vec<(Value, Option<Place>)>;

/// Only an admin may attach a policy that masks, so a preset's is left to the server.
pub fn is_left_to_the_server(config: &Config, name: &str, place: &Place) -> bool {
    name == presets::MASKING && config.preset.is_some_and(|preset| presets::wrote(preset, place))
}

/// What a session cannot carry is a mistake, so that no rule is ever dropped in silence.
pub fn refuse_the_unsendable(draft: &mut Draft, settings: &AgentSettings) {
    let Draft { config, mistakes, document, agent_file, .. } = draft;
    let root = document.as_ref().map(|document| document.root());
    let mut refuse = |place: Option<&Place>, key: &str| {
        let message = format!(
            "`{key}` cannot be sent to a server. Have its admin add this there, and remove it here."
        );
        mistakes.extend(place.map(|place| place.under(&[key]).mistake(message)));
    };
    if !config.policy_modules.is_empty() {
        refuse(root.as_ref(), "policy_modules");
    }
    if !config.labels.is_empty() {
        refuse(root.as_ref(), "labels");
    }
    if !settings.labels.is_empty() {
        let layers = config.agent_layers().chain(&*agent_file);
        let labelled = layers.filter(|layer| !layer.labels.is_empty());
        labelled.for_each(|layer| refuse(layer.place.as_ref(), "labels"));
    }
    if !settings.tools.is_empty() {
        let layers = config.agent_layers().chain(&*agent_file);
        let describing = layers.filter(|layer| !layer.tools.is_empty());
        describing.for_each(|layer| refuse(layer.place.as_ref(), "tools"));
    }
}

/// The levels that have policies, in the order that they run. The loop's gates lead the agent's.
pub fn read(config: &Config, settings: &AgentSettings, rules: &Loop) -> Vec<Level> {
    let named = |mut entry: Value, name: &str, timeout: Option<u64>| {
        (entry["name"], entry["ask_timeout"]) =
            (json!(name), json!(timeout.or(settings.ask_timeout)));
        entry
    };
    let level = |entries: &PolicyEntries| -> Level {
        // Titles call a model, so they are the server's to give.
        let entries = entries.placed().filter(|(name, _, place)| {
            *name != "agent.auto_title" && !is_left_to_the_server(config, name, place)
        });
        let sent = entries.map(|(name, entry, place)| {
            let flat = entry.flat().map_or_else(|_| place.value().clone(), |flat| json!(flat));
            (named(flat, name, entry.ask_timeout), Some(place.clone()))
        });
        sent.collect()
    };
    let gates = rules.gates.iter().map(|gate| {
        let place = settings.written.place_of(&["loops", &rules.id, "gates", &gate.key]);
        (
            named(gate.entry.clone(), &gate.handler, None),
            place.filter(|_| settings.loops.contains_key(&rules.id)),
        )
    });
    let levels = [gates.chain(level(&settings.policies)).collect(), level(&config.policies)];
    levels.into_iter().filter(|level| !level.is_empty()).collect()
}
