//! `checkrein policy`.

mod reference;

use std::io::{self, Write};

use checkrein_model::hint;
use checkrein_runtime::Description;
use checkrein_server::Handler;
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
    let mut all: Vec<_> = modules.iter().flat_map(|module| module.descriptions()).collect();
    all.sort_by_key(|description| &description.name);

    let wanted = args.name.as_deref().unwrap_or_default();
    let descriptions: Vec<&Description> =
        all.iter().copied().filter(|description| description.name.contains(wanted)).collect();
    if descriptions.is_empty() {
        let names = all.iter().map(|description| description.name.as_str());
        return Err(Fault::usage(format!(
            "no handler's name holds `{wanted}`. {}",
            hint(wanted, names)
        )));
    }
    if args.json {
        let mut handlers = Handler::all(&setup.registry).await?;
        handlers.retain(|handler| handler.handler.contains(wanted));
        return Ok(format!("{}\n", json!({"object": "list", "data": handlers})));
    }
    Ok(escape_block(&match (args.markdown, args.name) {
        (true, _) => reference::page(&descriptions),
        (false, Some(_)) => {
            descriptions.into_iter().map(reference::section).collect::<Vec<_>>().join("\n")
        }
        (false, None) => reference::overview(&descriptions),
    }))
}
