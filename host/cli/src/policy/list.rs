//! `policy list`.

use std::path::PathBuf;

use checkrein_api::Handler;
use checkrein_config::CommandError;
use checkrein_manual::handlers;
use checkrein_model::hint;
use checkrein_runtime::{Description, PolicyModule};
use checkrein_setup::{ConfigOptions, Setup};
use serde_json::json;

use crate::terminal::escape_block;

#[derive(clap::Args)]
pub struct ListArgs {
    /// Show the handlers whose name holds this, in full
    name: Option<String>,

    /// Also list the handlers in this configuration's `policy_modules`
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Print JSON, with each handler's schema
    #[arg(long)]
    json: bool,

    /// Print the reference page
    #[arg(long, conflicts_with = "json")]
    markdown: bool,
}

pub async fn list(args: ListArgs) -> Result<String, CommandError> {
    let setup = Setup::load(&ConfigOptions::file(args.config)).await?;
    let modules = setup.registry.modules().await?;
    let all = PolicyModule::descriptions_in(&modules);

    let wanted = args.name.as_deref().unwrap_or_default();
    let descriptions: Vec<&Description> =
        all.iter().copied().filter(|description| description.name.contains(wanted)).collect();
    if descriptions.is_empty() {
        let names = all.iter().map(|description| description.name.as_str());
        return Err(CommandError::usage(format!(
            "no handler's name holds `{wanted}`. {}",
            hint(wanted, names)
        )));
    }
    if args.json {
        let mut listed = Handler::all(&setup.registry).await?;
        listed.retain(|handler| handler.handler.contains(wanted));
        return Ok(format!("{}\n", json!({"object": "list", "data": listed})));
    }
    Ok(escape_block(&match (args.markdown, args.name) {
        (true, _) => handlers::page(&descriptions),
        (false, Some(_)) => {
            descriptions.into_iter().map(handlers::section).collect::<Vec<_>>().join("\n")
        }
        (false, None) => handlers::overview(&descriptions),
    }))
}
