//! What a policy would see of an event. The SDKs' native test kits are built on it.

use checkrein_model::{Action, ChangedFile, Event, EventData, Json, Secret, ToolMap, Vault};
use checkrein_shell::{Command, Word};
use serde_json::{Map, Value, json};

/// Reads an event as the host does, with its tool call normalised and its shell text parsed.
pub fn event_as_seen(given: &Value) -> Result<Value, String> {
    let event = Event::from_json(&Json::of(given))?;
    let workspace = given["context"]["workspace"].as_str();
    let action = event.tool_call().map(|call| ToolMap::default().action(call, workspace));
    Ok(json!({
        "phase": event.phase().name(),
        "origin": event.origin,
        "data": event.data_json(),
        "texts": event.texts(),
        "call": action.as_ref().map(call),
        "files": files(&event),
    }))
}

fn call(action: &Action) -> Value {
    let Action { call, kind, scripts, paths, urls, .. } = action;
    json!({
        "name": call.name,
        "arguments": call.arguments,
        "kind": kind,
        "is_described": action.is_described,
        "scripts": scripts,
        "commands": action.shell().commands.iter().map(command).collect::<Value>(),
        "unknowns": action.shell().unknowns,
        "paths": paths,
        "urls": urls,
        "provider_side": call.provider_side,
        "digest": call.digest(&Vault::new(Secret::new(""))).hex(),
    })
}

fn command(
    Command { program, args, wrappers, assignments, reads, writes, directory }: &Command,
) -> Value {
    let word =
        |Word { text, known, glob }: &Word| json!({"text": text, "known": known, "glob": glob});
    let words = |words: &[Word]| words.iter().map(word).collect::<Value>();
    json!({
        "program": word(program),
        "args": words(args),
        "wrappers": wrappers,
        "assignments": assignments.iter().map(|(name, value)| json!([name, word(value)])).collect::<Value>(),
        "reads": words(reads),
        "writes": words(writes),
        "folder": directory,
    })
}

/// The texts of each changed file, by its path.
fn files(event: &Event) -> Map<String, Value> {
    let EventData::FileChange(change) = &event.data else { return Map::new() };
    let texts = |it: &ChangedFile| json!({"before": it.before, "after": it.after, "diff": it.diff});
    change.changes.iter().map(|it| (it.path.clone(), texts(it))).collect()
}
