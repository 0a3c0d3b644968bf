//! `policy event`. The SDKs' native test kits call it, so that they read events as the host does.

use std::io::{self, Read, Write};

use checkrein_model::{Action, Event, Json, Secret, ToolMap, Vault, decode, strict};
use checkrein_shell::{Command, Word};
use serde_json::{Value, json};

use crate::exit::Fault;

const MAX_BYTES: u64 = 64 << 20;

pub fn event() -> Result<(), Fault> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = decode(&bytes)
        .map_err(|_| Fault::usage("the input is not UTF-8 text. Save it as UTF-8."))?;
    let given = strict::json(&text).map_err(|error| {
        Fault::usage(format!(
            "the input is not valid JSON: {error}. Give one event, of at most 64 MiB."
        ))
    })?;
    let event = Event::from_json(&Json::of(&given)).map_err(Fault::Usage)?;
    let workspace = given["context"]["workspace"].as_str();
    let action = event.tool_call().map(|call| ToolMap::default().action(call, workspace));
    let seen = json!({
        "phase": event.phase().name(),
        "origin": event.origin,
        "data": event.data_json(),
        "texts": event.texts(),
        "call": action.as_ref().map(call),
    });
    Ok(writeln!(io::stdout(), "{seen}")?)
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
