//! `policy enforce` and `policy remove`, which change a policy that is already attached.

use std::path::PathBuf;

use checkrein_api::{Client, POLICIES, Policy, PolicySource};
use checkrein_authoring::enforce_in_file;
use checkrein_config::{CommandError, Mode};
use checkrein_model::hint;
use futures_util::TryStreamExt;
use serde_json::json;

use crate::terminal::{escape_line, print};
use checkrein_admin::ServerArgs;

#[derive(clap::Args)]
pub struct EnforceArgs {
    /// The policy's name
    name: String,

    /// Change the entry in this configuration file, and not at a server
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    #[command(flatten)]
    server: ServerArgs,
}

#[derive(clap::Args)]
pub struct RemoveArgs {
    /// The policy's name
    name: String,

    #[command(flatten)]
    server: ServerArgs,
}

pub async fn enforce(
    EnforceArgs { name, config, server }: EnforceArgs,
) -> Result<(), CommandError> {
    let said = match config {
        Some(path) => {
            enforce_in_file(&path, &name)?;
            format!(
                "`{name}` is enforced in {}. A server that runs on that file reloads it by itself.",
                path.display()
            )
        }
        None => enforce_at_server(&server, &name).await?,
    };
    Ok(print(&escape_line(&said))?)
}

async fn enforce_at_server(server: &ServerArgs, name: &str) -> Result<String, CommandError> {
    let client = server.client()?;
    let policy = find(&client, name).await?;
    if policy.entry.mode == Mode::Enforce && policy.enabled {
        return Ok(format!("`{name}` is already in force."));
    }
    if policy.source == PolicySource::Config {
        return Err(CommandError::usage(format!(
            "`{name}` is in the server's configuration. Give that file with -c."
        )));
    }
    let change = json!({"mode": Mode::Enforce, "enabled": true});
    client.patch::<Policy>(&format!("{POLICIES}/{}", policy.id), &change).await?;
    Ok(format!("`{name}` is in force."))
}

pub async fn remove(RemoveArgs { name, server }: RemoveArgs) -> Result<(), CommandError> {
    let client = server.client()?;
    let policy = find(&client, &name).await?;
    if policy.source == PolicySource::Config {
        return Err(CommandError::usage(format!(
            "`{name}` is in the server's configuration. Take it out of that file."
        )));
    }
    client.delete::<Policy>(&format!("{POLICIES}/{}", policy.id)).await?;
    Ok(print(&escape_line(&format!("`{name}` is removed.")))?)
}

async fn find(client: &Client, name: &str) -> Result<Policy, CommandError> {
    let mut policies: Vec<Policy> = client.list(POLICIES, &[]).try_collect().await?;
    let at = policies.iter().position(|policy| policy.name == name);
    at.map(|at| policies.swap_remove(at)).ok_or_else(|| {
        let names = policies.iter().map(|policy| policy.name.as_str());
        CommandError::usage(format!("the server has no policy `{name}`. {}", hint(name, names)))
    })
}
