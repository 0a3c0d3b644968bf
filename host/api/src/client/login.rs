//! What `checkrein login` leaves for later commands.

use std::path::PathBuf;
use std::{fs, io};

use checkrein_config::{CommandError, write_atomically};
use checkrein_model::Timestamp;
use checkrein_store::data_folder;
use serde::{Deserialize, Serialize};

/// It is in the usual data folder, which every sandbox hides.
const FILE: &str = "login.json";

/// A server, and a key for it.
#[derive(Serialize, Deserialize)]
pub struct SavedLogin {
    pub server: String,
    pub token: String,
    pub expires_at: Option<Timestamp>,
    /// The team that new sessions are billed to.
    pub team: Option<String>,
}

impl SavedLogin {
    /// A file that cannot be read is an error, or a command would quietly run under no server.
    pub fn read() -> Result<Option<Self>, CommandError> {
        let Ok(path) = path() else { return Ok(None) };
        let read = match fs::read(&path) {
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::NotFound | io::ErrorKind::NotADirectory
                ) =>
            {
                return Ok(None);
            }
            Err(error) => Err(error.to_string()),
            // The parser's message could quote the key.
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|_| "it is damaged".to_owned()),
        };
        read.map(Some).map_err(|cause| {
            CommandError::usage(format!(
                "the login in {} cannot be read: {cause}. Run `checkrein login URL` again, or `checkrein logout`.",
                path.display()
            ))
        })
    }

    /// Keeps it where only its owner can read it, in place of any other.
    pub fn save(&self) -> Result<(), CommandError> {
        let path = data_folder::private(&data_folder::folder(None)?)?.join(FILE);
        Ok(write_atomically(&path, &serde_json::to_vec(self)?, None)?)
    }

    /// Returns false if there was none.
    pub fn forget() -> Result<bool, CommandError> {
        match fs::remove_file(path()?) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
            removed => Ok(removed.map(|()| true)?),
        }
    }
}

fn path() -> Result<PathBuf, CommandError> {
    Ok(data_folder::folder(None)?.join(FILE))
}
