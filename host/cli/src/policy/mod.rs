//! `checkrein policy`.

mod reference;

use std::io::{self, Write};

use checkrein_model::hint;
use checkrein_runtime::Description;
use serde_json::json;

use crate::args::{ConfigArgs, ListArgs, PolicyCommand};
use crate::exit::{Exit, Fault};
use crate::presets;
use crate::setup::Setup;
use crate::terminal::escape_block;

pub async fn policy(command: PolicyCommand) -> Result<Exit, Fault> {
    let text = match command {
        PolicyCommand::List(args) => list(args).await?,
        PolicyCommand::Preset { name } => presets::text(name).into(),
    };
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(Exit::Completed),
    }
}

async fn list(args: ListArgs) -> Result<String, Fault> {
    let setup = Setup::load(&ConfigArgs { config: args.config, ..ConfigArgs::default() }).await?;
    let modules = setup.registry.modules().await?;
    let mut all: Vec<_> = modules
        .iter()
        .flat_map(|module| {
            module.descriptions().iter().map(|description| (description, module.digest()))
        })
        .collect();
    all.sort_by_key(|(description, _)| &description.name);

    let wanted = args.name.as_deref().unwrap_or_default();
    let chosen: Vec<_> =
        all.iter().filter(|(description, _)| description.name.contains(wanted)).collect();
    if chosen.is_empty() {
        let names = all.iter().map(|(description, _)| description.name.as_str());
        return Err(Fault::usage(format!(
            "no handler's name holds `{wanted}`. {}",
            hint(wanted, names)
        )));
    }
    if args.json {
        let entry = |(description, module): &&(&Description, _)| {
            json!({
                "handler": description.name,
                "version": description.version,
                "description": description.summary,
                "phases": description.phases.iter().map(|phase| phase.name()).collect::<Vec<_>>(),
                "always": description.always,
                "needs": description.needs,
                "params_schema": description.schema.source(),
                "module": module,
            })
        };
        return Ok(format!(
            "{}\n",
            json!({"object": "list", "data": chosen.iter().map(entry).collect::<Vec<_>>()})
        ));
    }
    let descriptions: Vec<&Description> =
        chosen.iter().map(|(description, _)| *description).collect();
    Ok(escape_block(&match (args.markdown, args.name) {
        (true, _) => reference::page(&descriptions),
        (false, Some(_)) => {
            descriptions.into_iter().map(reference::section).collect::<Vec<_>>().join("\n")
        }
        (false, None) => reference::overview(&descriptions),
    }))
}
