//! `checkrein run`.

mod args;
mod header;
mod interactive;
mod local;
mod mcp_question;
mod prepared;
mod printer;
mod prompt;
mod remote;
mod screen;

use std::path::PathBuf;

use checkrein_agent::{Agent, Assignment, MissionStore, RunError};
use checkrein_config::{Access, AgentSettings, CommandError, StoreSettings};
use checkrein_runtime::Runtime;

use crate::exit::Exit;
pub use args::RunArgs;
pub use interactive::{command as interactive_command, interactive};
use prepared::PreparedRun;

pub async fn run(args: RunArgs) -> Result<Exit, CommandError> {
    match args.server.named()? {
        Some(_) => remote::run(args).await,
        None => local::run(args).await,
    }
}

fn assignment(
    args: &mut RunArgs,
    settings: &mut AgentSettings,
    store: &StoreSettings,
) -> Result<Assignment, CommandError> {
    if args.interactive.is_some() {
        return Assignment::interactive(args.dir.as_deref());
    }
    let (given, options) = (args.prompt.take(), std::mem::take(&mut args.looping).into());
    let missions = || MissionStore::open(args.server.data_dir.clone(), store);
    Assignment::new(|| prompt::read(given), args.dir.as_deref(), &options, settings, missions)
}

/// Lays the command line over the settings, and loads their agent.
async fn agent(
    args: &RunArgs,
    mut settings: AgentSettings,
    runtime: &Runtime,
    adapters: &[PathBuf],
) -> Result<(Agent, AgentSettings), CommandError> {
    if args.write {
        settings.sandbox.workspace = Some(Access::ReadWrite);
    } else if args.interactive.is_some() {
        settings.sandbox.workspace.get_or_insert(Access::ReadWrite);
    }
    settings.sandbox.weakest = args.weakest_sandbox.or(settings.sandbox.weakest);
    Ok((Agent::load(runtime, settings.agent(), adapters).await.map_err(command_error)?, settings))
}

fn command_error(error: RunError) -> CommandError {
    match error {
        RunError::UnknownAgent { .. }
        | RunError::BadAdapter { .. }
        | RunError::NotInteractive(_)
        | RunError::NothingToContinue(_)
        | RunError::WritePath(_) => CommandError::usage(error),
        RunError::MissingProgram { .. } => {
            let installed = Vec::from_iter(Agent::installed().map(|(name, _)| name)).join(", ");
            CommandError::usage(if installed.is_empty() {
                error.to_string()
            } else {
                format!("{error}\nThese agents are installed: {installed}.")
            })
        }
        other => other.into(),
    }
}
