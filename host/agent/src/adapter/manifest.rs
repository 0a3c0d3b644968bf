//! Completes a launch's manifest, which says how each setting reaches the agent.

use std::collections::BTreeMap;
use std::iter::successors;

use checkrein_runtime::{Delivery, EnvValue, Launch, ManifestEntry};
use serde_json::Value;

use super::features::{Features, secret_name};

const CREDENTIALS: &str = "web_search.credentials";

/// Replaces the adapter's entries with one for each setting, and warns of each setting that differs
/// from its default and has no effect on this agent. With search off, the other search keys get no
/// warning.
pub fn complete(launch: &mut Launch, agent: &str, features: &Features) {
    let (declared, defaults) = (std::mem::take(&mut launch.manifest), fields(&Features::default()));
    let mut entries = Vec::new();
    for (field, value) in fields(features) {
        let mut keys = successors(Some(&*field), |key| Some(key.rsplit_once('.')?.0));
        let entry = keys.find_map(|key| declared.get(key)).cloned();
        let is_chosen = defaults.get(&field) != Some(&value);
        entries.push((field, entry.unwrap_or(not_applicable("it has no such setting")), is_chosen));
    }
    if let Some(url) = features.shown["mcp_servers"][0]["url"].as_str()
        && !mentions(launch, url)
    {
        launch
            .warnings
            .push(format!("{agent} gets no MCP servers: its adapter does not pass them on."));
    }
    for key in features.configured.keys() {
        entries.push((format!("{CREDENTIALS}.{key}"), credential(launch, key, features), true));
    }
    for (field, mut entry, is_chosen) in entries {
        let is_detail = field.starts_with("web_search.") && field != "web_search.enabled";
        if is_detail && !features.is_searching() {
            entry = not_applicable("search is off");
        } else if is_chosen && entry.delivery == Delivery::NotApplicable {
            let note = &entry.note;
            launch.warnings.push(format!("`agent.{field}` has no effect on {agent}: {note}."));
        }
        launch.manifest.insert(field, entry);
    }
}

/// The entry for one search credential. It goes by whether the launch really puts the secret in the
/// environment, and not by what the adapter's manifest claims.
fn credential(launch: &Launch, key: &str, features: &Features) -> ManifestEntry {
    let secret = secret_name(key);
    if !features.granted().any(|granted| granted == secret) {
        // The variable's name is left out, in case the secret itself was pasted in its place.
        return not_applicable("the environment variable that it names is not set");
    }
    let wanted = EnvValue::Secret { secret };
    match launch.env.iter().find(|(_, value)| **value == wanted) {
        Some((name, _)) => ManifestEntry { delivery: Delivery::Injected, note: name.clone() },
        None => not_applicable("it does not search with that provider"),
    }
}

fn mentions(launch: &Launch, text: &str) -> bool {
    let variables = launch
        .env
        .values()
        .filter_map(|value| if let EnvValue::Text(text) = value { Some(text) } else { None });
    launch
        .files
        .values()
        .chain(&launch.args)
        .chain(variables)
        .chain([&launch.stdin])
        .any(|it| it.contains(text))
}

fn not_applicable(note: &str) -> ManifestEntry {
    ManifestEntry { delivery: Delivery::NotApplicable, note: note.into() }
}

/// The settings that have a value, by their dotted keys, without the credentials.
fn fields(features: &Features) -> BTreeMap<String, Value> {
    let blocks = ["auto_approve", "context_compaction", "shell", "web_search"];
    let mut pending = blocks.map(|key| (key.to_owned(), &features.shown[key])).to_vec();
    let mut fields = BTreeMap::from([("model".into(), Value::Null)]);
    while let Some((field, value)) = pending.pop() {
        match value {
            _ if field == CREDENTIALS => {}
            Value::Null => {}
            Value::Array(items) if items.is_empty() => {}
            Value::Object(members) => {
                pending.extend(members.iter().map(|(key, it)| (format!("{field}.{key}"), it)));
            }
            _ => _ = fields.insert(field, value.clone()),
        }
    }
    fields
}
