//! `policy event`. The SDKs' native test kits call it, so that they read events as the host does.

use std::io;
use std::io::{Read, Write};

use checkrein_authoring::event_as_seen;
use checkrein_config::CommandError;
use checkrein_model::{decode, strict};

const MAX_BYTES: u64 = 64 << 20;

pub fn event() -> Result<(), CommandError> {
    let mut bytes = Vec::new();
    io::stdin().take(MAX_BYTES).read_to_end(&mut bytes)?;
    let text = decode(&bytes)
        .map_err(|_| CommandError::usage("the input is not UTF-8 text. Save it as UTF-8."))?;
    let given = strict::json(&text).map_err(|error| {
        CommandError::usage(format!(
            "the input is not valid JSON: {error}. Give one event, of at most 64 MiB."
        ))
    })?;
    let seen = event_as_seen(&given).map_err(CommandError::Usage)?;
    Ok(writeln!(io::stdout(), "{seen}")?)
}
