//! `policy enforce`.

use std::path::PathBuf;

use checkrein_api::{POLICIES, Policy, PolicySource};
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
        None => at_server(&server, &name).await?,
    };
    Ok(print(&escape_line(&said))?)
}

async fn at_server(server: &ServerArgs, name: &str) -> Result<String, CommandError> {
    let client = server.client()?;
    let policies: Vec<Policy> = client.list(POLICIES, &[]).try_collect().await?;
    let policy = policies.iter().find(|policy| policy.name == name).ok_or_else(|| {
        let names = policies.iter().map(|policy| policy.name.as_str());
        CommandError::usage(format!("the server has no policy `{name}`. {}", hint(name, names)))
    })?;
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
