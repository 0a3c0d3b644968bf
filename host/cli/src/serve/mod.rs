//! `checkrein serve`.

pub mod files;
mod listener;
mod stamp;
mod threads;
mod tls;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use checkrein_model::Secret;
use checkrein_server::{RulesError, Server, ServerParts, enforce_retention, stored_uploads};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use self::files::Files;
use self::listener::Listener;
use crate::args::{ConfigArgs, ServeArgs};
use crate::exit::{Exit, Fault};
use crate::run::notes::Notes;
use crate::setup::builtins;
use crate::signals::hangup;
use crate::{data, folders, terminal, whole_file};

const ADMIN_TOKEN: &str = "CHECKREIN_ADMIN_TOKEN";
const CATALOG_INTERVAL: Duration = Duration::from_secs(3600);

pub async fn serve(args: ServeArgs) -> Result<Exit, Fault> {
    let hangup = hangup()?;
    // The usual 1,024 is for programs that use `select`. If this fails, the server's limits fit what there is.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let config = ConfigArgs {
        config: args.config,
        preset: args.preset,
        governs: true,
        ..ConfigArgs::default()
    };
    let files = Arc::new(Files::new(config));
    let mut draft = files.read()?;
    // The store comes next, since the file's policies may use handlers that were uploaded.
    draft.mistakes.check()?;
    let (folder, store) = data::open_for_server(args.data_dir, &draft.config.store).await?;
    if data::database_url().is_none() {
        Notes::local(&folder).end_killed_runs(&store).await?;
    }
    let (store, retention) = (Arc::new(store), draft.config.store.audit_retention_days);
    let registry = stored_uploads(&*store, builtins()?.trusting(&draft.config.trust)).await;
    let registry = registry.map_err(|error| match error {
        RulesError::Upload(..) => Fault::usage(error),
        _ => error.into(),
    })?;
    let configuration = files.configuration(draft.load(registry, None).await?).await?;

    let admin_token = std::env::var(ADMIN_TOKEN).ok().map(|token| token.trim().to_owned());
    let server = Server::start(ServerParts {
        store: store.clone(),
        configuration,
        source: files.clone(),
        admin_token: admin_token.filter(|token| !token.is_empty()).map(Secret::new),
    });
    let server = server.await.map_err(|error| match error {
        RulesError::Store(error) => error.into(),
        _ => Fault::usage(format!(
            "{error} To change a stored policy, first start with the configuration that it was added under."
        )),
    })?;
    tokio::spawn(keep_catalog_fresh(Arc::clone(&server)));
    tokio::spawn(files.watch(Arc::clone(&server), hangup));
    if let Some(days) = retention {
        tokio::spawn(enforce_retention(store, days));
    }
    // First, so that a second server that cannot start leaves the first one's token alone.
    let listener = Listener::bind(&args.listen, &server.settings()).await?;
    server.ensure_an_admin(|token| keep_admin_token(&folder, token)).await?;

    listener.serve(&server).await?;
    Ok(Exit::Completed)
}

/// The token goes to a file and not to the log, which others may read.
fn keep_admin_token(folder: &Path, token: &Secret) -> anyhow::Result<()> {
    let path = folder.join(data::ADMIN_TOKEN_FILE);
    whole_file::write(&path, format!("{}\n", token.expose()).as_bytes(), None)
        .with_context(|| format!("cannot write {}", path.display()))?;
    terminal::note(&format!("Made an admin token, in {}", path.display()));
    Ok(())
}

async fn keep_catalog_fresh(server: Arc<Server>) {
    loop {
        tokio::time::sleep(CATALOG_INTERVAL).await;
        server.providers().refresh_catalog(folders::cache().as_deref()).await;
    }
}
