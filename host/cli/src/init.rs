//! `checkrein init`.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};

use checkrein_agent::Agent;
use checkrein_config::{CommandError, folders};
use checkrein_setup::{network_proposal, package_hosts, runtime, starter_config};

use crate::exit::Exit;
use crate::terminal::{escape_line, note};

pub async fn init() -> Result<Exit, CommandError> {
    let path = folders::config_file()
        .ok_or_else(|| CommandError::usage("there is no home folder. Set HOME."))?;
    let mut agents = Agent::all_bundled(&runtime()?).await?;
    agents.retain(|agent| matches!(agent.find_program(None), Ok(Some(_))));
    let proposal = network_proposal(&package_hosts(&std::env::current_dir()?));
    let created =
        path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
    let path = path.display();
    match created.and_then(|mut file| file.write_all(starter_config(&agents).as_bytes())) {
        Ok(()) => note(&escape_line(&format!("Wrote {path}."))),
        Err(error) if error.kind() != ErrorKind::AlreadyExists => {
            return Err(CommandError::usage(format!("{path} cannot be written: {error}.")));
        }
        Err(_) if proposal.is_some() => {
            note(&escape_line(&format!("{path} is already there, and is left as it is.")))
        }
        Err(_) => {
            return Err(CommandError::usage(format!(
                "{path} is already there, and this project's files name no package host to add to it. Edit it, or move it away first."
            )));
        }
    }
    if let Some(proposal) = proposal {
        note(
            "This project gets its packages from these hosts. To let the agent download from them, add this to that file:",
        );
        writeln!(std::io::stdout(), "{proposal}")?;
    }
    Ok(Exit::Completed)
}
