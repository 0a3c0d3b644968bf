//! `checkrein mcp`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use checkrein_agent::{Agent, FoundServer, FoundServers, ServerStatus};
use checkrein_config::CommandError;
use checkrein_mcp::{Logins, Remote};
use checkrein_model::hint;
use checkrein_setup::{ConfigOptions, UnloadedConfig, agent_settings, runtime};
use checkrein_store::data_folder;

use crate::config_args::ConfigArgs;
use crate::exit::Exit;
use crate::terminal::{escape_line, note};

#[derive(clap::Subcommand)]
pub enum McpCommand {
    /// List the servers of the configuration, of your agents' own settings and of this project
    List(WorkspaceArgs),
    /// Allow a server of this project's .mcp.json, as it is defined now
    Approve(ServerArgs),
    /// Take that back, or leave the server out with no warning
    Decline(ServerArgs),
    /// Log in to a remote server with your browser
    Login(ServerArgs),
    /// Forget that login
    Logout(ServerArgs),
}

#[derive(clap::Args)]
pub struct WorkspaceArgs {
    #[command(flatten)]
    config: ConfigArgs,
    /// The project's folder [default: the current one]
    #[arg(long, value_name = "PATH")]
    dir: Option<PathBuf>,
    /// Where answers and logins are kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct ServerArgs {
    /// The server
    name: String,
    #[command(flatten)]
    place: WorkspaceArgs,
}

pub async fn mcp(command: McpCommand) -> Result<Exit, CommandError> {
    use McpCommand::*;
    let (place, name) = match &command {
        List(place) => (place, ""),
        Approve(it) | Decline(it) | Login(it) | Logout(it) => (&it.place, it.name.as_str()),
    };
    let options: ConfigOptions = place.config.clone().into();
    let unloaded = UnloadedConfig::checked(&options)?;
    let settings = agent_settings(&unloaded.config, &options, unloaded.agent_file.as_ref())?;
    let mut agents = Agent::all_bundled(&runtime()?).await?;
    agents.retain(|agent| options.agent.is_none() || agent.name() == settings.agent());
    let workspace = place.dir.as_deref().unwrap_or(Path::new(".")).canonicalize();
    let workspace = workspace.map_err(|error| {
        CommandError::usage(format!("the project's folder cannot be found: {error}."))
    })?;
    let data = data_folder::folder(place.data_dir.clone())?;
    let FoundServers { mut servers, unreadable } =
        FoundServers::find(&settings, &agents, &workspace, Some(&data));
    unreadable.iter().for_each(|cause| note(&escape_line(cause)));
    if matches!(command, List(_)) {
        servers
            .is_empty()
            .then(|| note("There are no MCP servers. Add one under `agent.mcp_servers`."));
        for server in &servers {
            writeln!(io::stdout(), "{}", escape_line(&line(server)))?;
            if matches!(server.standing, ServerStatus::Unanswered) {
                server.question().iter().for_each(|line| note(line));
            }
        }
        return Ok(Exit::Completed);
    }
    let Some(at) = servers.iter().position(|server| server.name == name) else {
        let hint = hint(name, servers.iter().map(|server| server.name.as_str()));
        return Err(CommandError::usage(format!("there is no MCP server `{name}`. {hint}")));
    };
    let server = &mut servers[at];
    let logins = || {
        Ok::<_, CommandError>(Logins::new(
            &data,
            data_folder::key(&data_folder::private(&data)?, &unloaded.config.store)?,
        ))
    };
    note(match command {
        Approve(_) => {
            server.answer(true)?;
            server.question().iter().for_each(|line| note(line));
            "Approved."
        }
        Login(_) => {
            let show = |address: &str| {
                note(&format!(
                    "Open this address in a browser on this machine:\n{}",
                    escape_line(address)
                ))
            };
            let logged_in = remote(server, logins()?)?.log_in(show).await;
            logged_in.map_err(|cause| anyhow::anyhow!("the login failed: {cause}."))?;
            "Logged in."
        }
        Logout(_) if logins()?.remove(&remote(server, logins()?)?.url)? => "Logged out.",
        Logout(_) => "There was no login.",
        List(_) | Decline(_) => server.answer(false).map(|()| "Declined.")?,
    });
    Ok(Exit::Completed)
}

fn line(FoundServer { name, file, standing, definition, .. }: &FoundServer) -> String {
    let state = match (standing, definition) {
        (ServerStatus::Disabled, _) => "disabled".into(),
        (ServerStatus::Declined, _) => "declined".into(),
        (_, Err(cause)) => format!("left out, since {cause}"),
        (ServerStatus::Unanswered, _) => "waits for approval".into(),
        (ServerStatus::Ready, Ok(it)) => {
            if it.settings.url.is_some() { "remote" } else { "local" }.to_owned()
        }
    };
    format!(
        "{name}: {state} ({})",
        file.as_ref().map_or("the configuration".into(), |it| it.to_string_lossy())
    )
}

fn remote(server: &FoundServer, logins: Logins) -> Result<Remote, CommandError> {
    let remote = match server.standing {
        ServerStatus::Unanswered | ServerStatus::Declined => {
            Err("it is not approved. Run `checkrein mcp approve` first".into())
        }
        _ => server
            .definition
            .clone()
            .and_then(|it| it.remote(Some(logins))?.ok_or("it is a local server".into())),
    };
    remote.map_err(|cause| CommandError::usage(format!("`{}` has no login: {cause}.", server.name)))
}
