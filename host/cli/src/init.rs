//! `checkrein init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use checkrein_agent::Agent;
use checkrein_config::{CommandError, folders};
use checkrein_runtime::Runtime;
use checkrein_setup::starter_config;

use crate::exit::Exit;
use crate::terminal::{escape_line, note};

pub async fn init() -> Result<Exit, CommandError> {
    let path = folders::config_file()
        .ok_or_else(|| CommandError::usage("there is no home folder. Set HOME."))?;
    let mut agents = Agent::all_bundled(&Runtime::new(folders::cache().as_deref())?).await?;
    agents.retain(|agent| matches!(agent.find_program(None), Ok(Some(_))));
    let created =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
    created.and_then(|mut file| file.write_all(starter_config(&agents).as_bytes())).map_err(
        |error| {
            CommandError::usage(match error.kind() {
                ErrorKind::AlreadyExists => {
                    format!("{} is already there. Edit it, or move it away first.", path.display())
                }
                _ => format!("{} cannot be written: {error}.", path.display()),
            })
        },
    )?;
    note(&escape_line(&format!("Wrote {}.", path.display())));
    Ok(Exit::Completed)
}
