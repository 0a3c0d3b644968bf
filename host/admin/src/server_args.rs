//! The options that say which server, or which data folder, a command works on.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_api::{Client, Connection, Records, StoredRecords};
use checkrein_config::CommandError;
use checkrein_store::data_folder;

use crate::terminal;

// No option takes the token itself, since other users can read a command line.
#[derive(Clone, Default, clap::Args)]
pub struct ServerArgs {
    /// The server's address, such as http://127.0.0.1:6767
    #[arg(
        long,
        global = true,
        value_name = "URL",
        env = "CHECKREIN_SERVER",
        hide_env_values = true
    )]
    pub server: Option<String>,

    /// A file that holds the token, if CHECKREIN_TOKEN is not set
    #[arg(long, global = true, value_name = "FILE")]
    pub token_file: Option<PathBuf>,

    /// Where state, the audit trail and a local server's admin token are kept [default: ~/.local/share/checkrein]
    #[arg(long, global = true, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

impl ServerArgs {
    /// The server that was named, if one was.
    pub fn named(&self) -> Option<&str> {
        self.server.as_deref().filter(|server| !server.is_empty())
    }

    /// A client of the named server, or else of the usual local one. Nothing is sent yet.
    pub fn client(&self) -> Result<Client, CommandError> {
        let (token_file, data_dir) = (self.token_file.as_deref(), self.data_dir.as_deref());
        let client = Client::new(Connection { server: self.named(), token_file, data_dir })?;
        client.warning().inspect(|it| terminal::note(it));
        Ok(client)
    }

    /// The records of the server that is named, or else of the data folder.
    pub async fn records(&self) -> Result<Box<dyn Records>, CommandError> {
        Ok(match self.named() {
            Some(_) => Box::new(self.client()?),
            None => Box::new(StoredRecords(Arc::new(
                data_folder::inspect(self.data_dir.clone()).await?,
            ))),
        })
    }
}
