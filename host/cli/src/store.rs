//! `checkrein store`.

use std::path::PathBuf;

use anyhow::anyhow;
use checkrein_config::CommandError;
use checkrein_setup::{ConfigOptions, UnloadedConfig};
use checkrein_store::data_folder::DATABASE_URL;
use checkrein_store::{Trail, data_folder};

use crate::exit::Exit;
use crate::terminal::{print, print_table};

#[derive(clap::Subcommand)]
pub enum StoreCommand {
    /// Copy the data folder's SQLite store into the empty PostgreSQL database of CHECKREIN_DATABASE_URL
    Move {
        /// The server's configuration, if it has `store.key_env`
        #[arg(short, long, value_name = "FILE")]
        config: Option<PathBuf>,

        /// Where the store is [default: ~/.local/share/checkrein]
        #[arg(long, value_name = "DIR")]
        data_dir: Option<PathBuf>,
    },
}

pub async fn store(
    StoreCommand::Move { config, data_dir }: StoreCommand,
) -> Result<Exit, CommandError> {
    let url = data_folder::database_url().ok_or_else(|| {
        CommandError::usage(format!(
            "there is no database to move to. Put its URL in {DATABASE_URL}."
        ))
    })?;
    let (path, args) = (data_folder::existing(data_dir.clone())?, ConfigOptions::file(config));
    let unloaded = UnloadedConfig::checked(&args)?;
    let target = data_folder::connect(
        &url,
        data_folder::key(&data_folder::folder(data_dir)?, &unloaded.config.store)?,
    )
    .await?;
    let failed = |error| anyhow!("nothing was moved, since {error}.");
    let counts = target.import(&path).await.map_err(failed)?;
    print_table(counts.into_iter().map(|(table, rows)| [table.into(), rows.to_string()]))?;

    let found = target.verify_trail(None).await?;
    print(&match found.broken {
        None => {
            format!("\nThe store was moved, and its audit trail is whole. Head: {}", found.head)
        }
        Some(broken) => format!(
            "\nThe store was moved. Its audit trail breaks at record {}: {}.",
            broken.id, broken.cause
        ),
    })?;
    print(&format!(
        "Start each replica with {DATABASE_URL} and the same data key. The SQLite file is unchanged."
    ))?;
    Ok(Exit::Completed)
}
