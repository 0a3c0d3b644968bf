//! `policy inspect`.

use std::path::PathBuf;

use checkrein_authoring::{Component, load_error};
use checkrein_config::CommandError;
use checkrein_manual::handlers;
use checkrein_model::Digest;
use checkrein_runtime::{Description, World};
use checkrein_setup::{ConfigOptions, UnloadedConfig, builtins};
use serde_json::{Value, json};

use super::component::size;
use crate::terminal::{escape_block, print, print_table};

#[derive(clap::Args)]
pub struct InspectArgs {
    /// A `.wasm` file or an oci:// reference [default: the project's component]
    file: Option<PathBuf>,

    /// Check the signer against this configuration's `trust`
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Print JSON, with each handler's schema
    #[arg(long)]
    json: bool,
}

pub async fn inspect(args: InspectArgs) -> Result<(), CommandError> {
    let config = ConfigOptions::file(args.config);
    let unloaded = UnloadedConfig::checked(&config)?;
    let (trust, component) =
        (unloaded.config.trust, super::component::open(args.file.as_deref()).await?);
    let Component { source, bytes, outline, world } = &component;
    let signer = outline.signer.as_ref();
    trust.admit(signer).map_err(|why| load_error(source, why))?;
    let module = match world {
        World::Policy => Some(component.try_in(&builtins()?).await?.0),
        World::Adapter => None,
    };
    let handlers = module.as_ref().map_or(&[][..], |module| module.descriptions());
    let (digest, trusted_as) = (Digest::of(bytes), signer.and_then(|signer| trust.name_of(signer)));
    let capabilities = Description::capabilities_of(handlers);
    if args.json {
        let handlers: Value = handlers.iter().map(handler).collect();
        let facts = json!({
            "source": source, "world": world.name(), "digest": digest, "size": bytes.len(), "signer": signer,
            "trusted_as": trusted_as, "capabilities": capabilities, "imports": outline.imports, "handlers": handlers,
        });
        return Ok(super::print_text(&format!("{facts}\n"))?);
    }
    let signer = match (signer, trusted_as) {
        (None, _) => "none".into(),
        (Some(signer), Some(name)) => format!("{signer} (trusted as `{name}`)"),
        (Some(signer), None) if config.config.is_some() => {
            format!("{signer} (not in `trust.keys`)")
        }
        (Some(signer), None) => signer.to_string(),
    };
    let versions = handlers.iter().map(|it| ("handler", format!("{} {}", it.name, it.version)));
    let facts = [
        ("source", source.clone()),
        ("world", world.name().into()),
        ("digest", digest.to_string()),
        ("size", size(bytes.len())),
        ("signer", signer),
        (
            "capabilities",
            if capabilities.is_empty() { "none".into() } else { capabilities.join(", ") },
        ),
    ];
    print_table(facts.into_iter().chain(versions).map(|(label, text)| [label.into(), text]))?;
    for description in handlers {
        print(&format!("\n{}", escape_block(handlers::section(description).trim_end())))?;
    }
    Ok(())
}

fn handler(description: &Description) -> Value {
    let Description { name, version, summary, phases, schema, always, .. } = description;
    json!({
        "handler": name, "version": version, "description": summary, "always": always,
        "phases": phases.iter().map(|phase| phase.name()).collect::<Value>(),
        "capabilities": description.capabilities().collect::<Value>(),
        "params_schema": schema.source(),
    })
}
