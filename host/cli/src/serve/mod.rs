//! `checkrein serve`.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::serve::ListenerExt;
use checkrein_agent::Agent;
use checkrein_engine::{AgentRules, Rules};
use checkrein_gateway::{Gateway, GrantedCalls, Providers};
use checkrein_model::{Secret, ToolMap};
use checkrein_server::{Server, ServerParts, signing_key};
use tokio::net::TcpListener;

use crate::args::{ConfigArgs, ServeArgs};
use crate::exit::{Exit, Fault};
use crate::setup::Setup;
use crate::signals::interrupt;
use crate::{data, folders, terminal};

const ADMIN_TOKEN: &str = "CHECKREIN_ADMIN_TOKEN";
const CATALOG_INTERVAL: Duration = Duration::from_secs(3600);

pub async fn serve(args: ServeArgs) -> Result<Exit, Fault> {
    let setup = Setup::load(&ConfigArgs {
        config: args.config,
        preset: args.preset,
        ..ConfigArgs::default()
    })
    .await?;
    let rules = rules(&setup).await?;
    let Setup { config, providers, .. } = setup;
    config.server.webhook.as_ref().map(signing_key).transpose().map_err(Fault::Usage)?;
    let (folder, store) = data::open(args.data_dir, &config.store)?;
    providers.refresh_catalog(folders::cache().as_deref()).await;
    tokio::spawn(keep_catalog_fresh(Arc::clone(&providers)));

    let admin_token = std::env::var(ADMIN_TOKEN).ok().map(|token| token.trim().to_owned());
    let server = Server::start(ServerParts {
        store: Arc::new(store),
        rules,
        settings: config.server,
        outside: GrantedCalls::new(
            Arc::clone(&providers),
            config.gateway,
            config.llm.default_model,
        ),
        gateway: Gateway::new(providers, config.gateway),
        admin_token: admin_token.filter(|token| !token.is_empty()).map(Secret::new),
    });
    server.ensure_an_admin(|token| keep_admin_token(&folder, token)).await?;

    let stop = interrupt()?;
    let listener = TcpListener::bind(&args.listen).await.map_err(|error| {
        Fault::usage(format!(
            "cannot listen on {}: {error}. Give another HOST:PORT with --listen.",
            args.listen
        ))
    })?;
    terminal::note(&format!("Listening on http://{}", listener.local_addr()?));
    let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
    tokio::select! {
        served = axum::serve(listener, server.router()) => served?,
        () = stop => {}
    }
    Ok(Exit::Completed)
}

/// Each known agent has the same agent level, and its own tools.
async fn rules(setup: &Setup) -> Result<Rules, Fault> {
    let mut agents = BTreeMap::new();
    for name in Agent::names() {
        let tools = Agent::load(&setup.runtime, name).await?.tools();
        agents.insert(
            name.into(),
            AgentRules::new(&setup.agent, setup.agent_policies.clone(), tools),
        );
    }
    Ok(Rules { agents, ..setup.rules(ToolMap::default()) })
}

/// The token goes to a file and not to the log, which others may read.
fn keep_admin_token(folder: &Path, token: &Secret) -> anyhow::Result<()> {
    let path = folder.join(data::ADMIN_TOKEN_FILE);
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        writeln!(file, "{}", token.expose())?;
        anyhow::Ok(file.persist(&path)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))?;
    terminal::note(&format!("Made an admin token, in {}", path.display()));
    Ok(())
}

async fn keep_catalog_fresh(providers: Arc<Providers>) {
    loop {
        tokio::time::sleep(CATALOG_INTERVAL).await;
        providers.refresh_catalog(folders::cache().as_deref()).await;
    }
}
