//! `checkrein store`.

use std::path::PathBuf;

use anyhow::anyhow;
use checkrein_api::ChainReport;
use checkrein_config::{CommandError, StoreSettings};
use checkrein_log::output::{print, print_table};
use checkrein_setup::{ConfigOptions, UnloadedConfig};
use checkrein_store::data_folder::DATABASE_URL;
use checkrein_store::{Trail, backup, data_folder};

use crate::Ending;

#[derive(clap::Subcommand)]
pub enum StoreCommand {
    /// Copy the store, even while it is in use, to a new file, and verify the copy
    Backup {
        /// The file to make
        file: PathBuf,
        #[command(flatten)]
        place: StoreArgs,
    },
    /// Make a backup the store of a data folder that has none, or of the empty database of CHECKREIN_DATABASE_URL
    Restore {
        /// The backup
        file: PathBuf,
        #[command(flatten)]
        place: StoreArgs,
    },
    /// Copy the data folder's SQLite store into the empty PostgreSQL database of CHECKREIN_DATABASE_URL
    Move(StoreArgs),
}

#[derive(clap::Args)]
pub struct StoreArgs {
    /// The server's configuration, if it has `store.key_env`
    #[arg(short, long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Where the store is [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    data_dir: Option<PathBuf>,
}

pub async fn store(command: StoreCommand) -> Result<Ending, CommandError> {
    use StoreCommand::*;
    let (Backup { place, .. } | Restore { place, .. } | Move(place)) = &command;
    let (options, data_dir) = (ConfigOptions::file(place.config.clone()), place.data_dir.clone());
    let settings = UnloadedConfig::checked(&options)?.config.store;
    let key = backup::place_of_key(&data_folder::folder(data_dir.clone())?, &settings);
    let (found, done) = match &command {
        Backup { file, .. } => {
            let done = format!(
                "The backup is made. It lacks the data key, so keep a copy of that apart. It is in {key}."
            );
            (backup::back_up(data_dir, file).await?, done)
        }
        Restore { file, .. } => {
            (backup::restore(file, data_dir, &settings).await?, "The store is restored.".into())
        }
        Move(_) => return move_to_database(data_dir, &settings).await,
    };
    let found = ChainReport::from(found);
    print(&format!("{done}\n{}", found.in_words()))?;
    Ok(Ending::from(&found))
}

async fn move_to_database(
    data_dir: Option<PathBuf>,
    settings: &StoreSettings,
) -> Result<Ending, CommandError> {
    let url = data_folder::database_url().ok_or_else(|| {
        CommandError::usage(format!(
            "there is no database to move to. Put its URL in {DATABASE_URL}."
        ))
    })?;
    let path = data_folder::existing(data_dir.clone())?;
    let key = data_folder::key(&data_folder::folder(data_dir)?, settings)?;
    let target = data_folder::connect(&url, key).await?;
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
    Ok(Ending::Sound)
}
