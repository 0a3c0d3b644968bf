//! The options that say which server, or which data folder, a command works on.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_api::{Client, Connection, Records, SavedLogin, StoredRecords};
use checkrein_config::CommandError;
use checkrein_log::output::note;
use checkrein_store::data_folder;

/// Where a command works. No option takes the token itself, since other users can read a command line.
#[derive(Clone, Default, clap::Args)]
#[command(about = None, long_about = None)]
pub struct ServerArgs {
    /// The server's address, such as http://127.0.0.1:6767 [default: that of `checkrein login`]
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
    /// The server that was named, or else that of the saved login. An empty address, or a data folder of one's
    /// own choice, passes over the login.
    pub fn named(&self) -> Result<Option<String>, CommandError> {
        Ok(match &self.server {
            None if self.data_dir.is_none() => SavedLogin::read()?.map(|login| login.server),
            given => given.clone().filter(|server| !server.is_empty()),
        })
    }

    /// A client of the named server, or else of the usual local one. Nothing is sent yet.
    pub fn client(&self) -> Result<Client, CommandError> {
        let login = self.named()?.and_then(|_| SavedLogin::read().ok().flatten());
        let client = Client::new(Connection {
            server: self.server.as_deref().filter(|server| !server.is_empty()),
            token_file: self.token_file.as_deref(),
            data_dir: self.data_dir.as_deref(),
            login: login.as_ref(),
        })?;
        client.warning().inspect(|it| note(it));
        Ok(client)
    }

    /// The records of the server that is named, or else of the data folder.
    pub async fn records(&self) -> Result<Box<dyn Records>, CommandError> {
        Ok(match self.named()? {
            Some(_) => Box::new(self.client()?),
            None => Box::new(StoredRecords(Arc::new(
                data_folder::inspect(self.data_dir.clone()).await?,
            ))),
        })
    }
}
