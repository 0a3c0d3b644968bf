//! A data folder, read through the server's own routes so that both give the same views.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_model::Secret;
use checkrein_server::{Server, ServerParts};

use crate::args::ConfigArgs;
use crate::client::Client;
use crate::data;
use crate::exit::Fault;
use crate::serve::files::Files;
use crate::setup::Setup;

/// Whoever can open the folder is its admin. A server may be running on it meanwhile.
pub async fn client(given: Option<PathBuf>) -> Result<Client, Fault> {
    let store = data::inspect(given).await?;
    let (files, token) = (Arc::new(Files::new(ConfigArgs::default())), Secret::token());
    let server = Server::at_rest(ServerParts {
        store: Arc::new(store),
        configuration: files.configuration(Setup::load(&ConfigArgs::default()).await?).await?,
        source: files,
        admin_token: Some(token.clone()),
    });
    Client::in_process(server.await?.router(), &token)
}
