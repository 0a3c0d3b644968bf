//! `policy suggest`.

use checkrein_admin::ServerArgs;
use checkrein_authoring::EntryOptions;
use checkrein_authoring::replay::CandidateOptions;
use checkrein_config::CommandError;
use checkrein_setup::ConfigOptions;

use crate::config_args::ConfigArgs;
use crate::replay::{SelectionArgs, load};
use crate::terminal::print;

#[derive(clap::Args)]
#[command(mut_arg("agent", |arg| arg.hide(true)))]
pub struct SuggestArgs {
    #[command(flatten)]
    selection: SelectionArgs,

    #[command(flatten)]
    config: ConfigArgs,

    /// How often a question must have been approved
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = clap::value_parser!(u16).range(1..))]
    at_least: u16,

    /// Print JSON
    #[arg(long)]
    json: bool,

    #[command(flatten)]
    server: ServerArgs,
}

pub async fn suggest(args: SuggestArgs) -> Result<(), CommandError> {
    let config = ConfigOptions { governs: true, ..args.config.into() };
    let options =
        CandidateOptions { config, module: None, entry: EntryOptions::default(), store: None };
    let (history, loaded) = load(args.selection, args.server, options).await?;
    let found =
        checkrein_authoring::replay::suggest(&history, &loaded, args.at_least.into()).await?;
    Ok(print(&if args.json { serde_json::to_string(&found)? } else { found.text()? })?)
}
