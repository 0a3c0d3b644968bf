//! `checkrein serve`.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use checkrein_agent::SessionLocks;
use checkrein_config::{CommandError, Preset, folders, write_atomically};
use checkrein_engine::UploadError;
use checkrein_mcp::Logins;
use checkrein_model::Secret;
use checkrein_server::{ConfigFiles, Listener, RulesError, Server, ServerParts, enforce_retention};
use checkrein_setup::{ConfigOptions, builtins};
use checkrein_store::data_folder;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::config_args::preset;
use crate::exit::Exit;
use crate::signals::{hangup, termination};
use crate::terminal;

const ADMIN_TOKEN: &str = "CHECKREIN_ADMIN_TOKEN";
const CATALOG_INTERVAL: Duration = Duration::from_secs(3600);

#[derive(clap::Args)]
pub struct ServeArgs {
    /// The configuration file to read in the place of ~/.config/checkrein/config.yaml
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// observe, balanced, locked-down or none; the default is balanced where there is no policy
    #[arg(long, value_name = "NAME", value_parser = preset)]
    pub preset: Option<Preset>,

    /// HOST:PORT, or a port on loopback; port 0 takes a free one
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:6767")]
    pub listen: String,

    /// How the log on standard error is written
    #[arg(long, value_name = "FORMAT", env = "CHECKREIN_LOG_FORMAT", default_value = "text")]
    pub log_format: checkrein_log::Format,

    /// Where state and the audit trail are kept [default: ~/.local/share/checkrein]
    #[arg(long, value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
}

pub async fn serve(args: ServeArgs) -> Result<Exit, CommandError> {
    let hangup = hangup()?;
    // Raises the limit on open files, whose default of 1,024 is for programs that use `select`. If this
    // fails, the server fits its own limits to what there is.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let config =
        ConfigOptions { preset: args.preset, governs: true, ..ConfigOptions::file(args.config) };
    let files = Arc::new(ConfigFiles::new(config));
    let mut unloaded = files.read()?;
    // The store comes next, since the file's policies may use handlers that were uploaded.
    unloaded.mistakes.check()?;
    let (folder, store) =
        data_folder::open_for_server(args.data_dir, &unloaded.config.store).await?;
    if data_folder::database_url().is_none() {
        SessionLocks::local(&folder).end_killed_runs(&store).await?;
    }
    let logins =
        data_folder::key(&folder, &unloaded.config.store).ok().map(|key| Logins::new(&folder, key));
    _ = files.data_folder.set(folder.clone());
    let (store, retention) = (Arc::new(store), unloaded.config.store.audit_retention_days);
    let registry = builtins()?.trusting(&unloaded.config.trust).with_stored_uploads(&*store).await;
    let registry = registry.map_err(|error| match error {
        UploadError::Unloadable(..) => CommandError::usage(error),
        _ => error.into(),
    })?;
    let configuration = files.configuration(unloaded.load(registry, None).await?).await?;

    let admin_token = std::env::var(ADMIN_TOKEN).ok().map(|token| token.trim().to_owned());
    let server = Server::start(ServerParts {
        store: store.clone(),
        configuration,
        source: files.clone(),
        logins,
        admin_token: admin_token.filter(|token| !token.is_empty()).map(Secret::new),
    });
    let server = server.await.map_err(|error| match error {
        RulesError::Store(error) => error.into(),
        _ => CommandError::usage(format!(
            "{error} To change a stored policy, first start with the configuration that it was added under."
        )),
    })?;
    tokio::spawn(keep_catalog_fresh(Arc::clone(&server)));
    tokio::spawn(files.watch(Arc::clone(&server), hangup));
    if let Some(days) = retention {
        tokio::spawn(enforce_retention(store, days));
    }
    // The port is bound first, so that a second server that cannot start leaves the first one's token alone.
    let listener = Listener::bind(&args.listen, &server.settings()).await?;
    server.ensure_an_admin(|token| keep_admin_token(&folder, token)).await?;

    let stop = termination()?;
    terminal::note(&format!("Listening on {}", listener.url()?));
    let stop = async {
        stop.await;
        exit_at_next_signal()
    };
    listener.serve(&server, Box::pin(stop)).await?;
    Ok(Exit::Completed)
}

/// A graceful stop can be cut short with a second signal.
fn exit_at_next_signal() {
    if let Ok(signal) = termination() {
        tokio::spawn(async move {
            signal.await;
            checkrein_log::flush();
            std::process::exit(Exit::Interrupted.code().into());
        });
    }
}

/// The token goes to a file and not to the log, which others may read.
fn keep_admin_token(folder: &Path, token: &Secret) -> anyhow::Result<()> {
    let path = folder.join(data_folder::ADMIN_TOKEN_FILE);
    write_atomically(&path, format!("{}\n", token.expose()).as_bytes(), None)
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
