//! A run that a server governs. Only the sandbox is here.

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use checkrein_agent::remote::{Edits, EventFollower, RemoteGovernor, Sessions};
use checkrein_agent::{Agent, Governor, RunTimer, remote};
use checkrein_api as api;
use checkrein_api::Client;
use checkrein_api::run::NewRun;
use checkrein_config::{CommandError, Document, folders};
use checkrein_runtime::Runtime;
use checkrein_setup::{ConfigOptions, UnloadedConfig, agent_settings, check_unused_network_keys};
use futures_util::TryStreamExt;

use super::header::opening;
use super::printer::RunPrinter;
use super::{PreparedRun, RunArgs, agent, assignment};
use crate::exit::Exit;
use crate::signals::interrupt;

/// The server's entry of `agents` for this name, if it has one and the name is not that of a known agent.
async fn named_agent(
    client: &Client,
    name: Option<&str>,
    adapters: &[PathBuf],
) -> Result<Option<api::Agent>, CommandError> {
    let Some(name) = name.filter(|name| Agent::check_name(name, adapters).is_err()) else {
        return Ok(None);
    };
    let agents: Vec<api::Agent> = client.list("/v1/agents", &[]).try_collect().await?;
    Ok(agents.into_iter().find(|named| named.name == name))
}

pub async fn run(mut args: RunArgs) -> Result<Exit, CommandError> {
    let client = args.server.client()?;
    let options = ConfigOptions::from(args.config.clone());
    let mut unloaded = UnloadedConfig::checked(&options)?;
    unloaded.fetch().await?;
    let named =
        named_agent(&client, args.config.agent.as_deref(), &unloaded.config.adapters).await?;
    let mut choice = options.clone();
    if let Some(named) = named.as_ref().filter(|it| !unloaded.config.agents.contains_key(&it.name))
    {
        choice.agent = Some(named.agent.clone());
    }
    let local = agent_settings(&unloaded.config, &choice, unloaded.agent_file.as_ref())?;
    let name = named.map_or(local.agent().into(), |named| named.name);
    let (edits, mut settings) = Edits::fetch(&client, &name, local).await?;
    settings.check_loops(&mut unloaded.mistakes);
    check_unused_network_keys(&[&settings], &mut unloaded.mistakes);
    let root = unloaded.document.as_ref().map(Document::root);
    remote::check_sendable(
        &unloaded.config,
        root,
        unloaded.agent_file.as_ref(),
        &settings,
        &mut unloaded.mistakes,
    );
    unloaded.mistakes.check()?;
    let (sources, config) = (unloaded.sources(), unloaded.config);
    let left = remote::left_to_the_server(&config).map(String::from);
    let assignment = assignment(&mut args, &mut settings, &config.store)?;
    let levels = remote::session_levels(&config, &settings, &assignment.run_loop);
    let runtime = Runtime::new(folders::cache().as_deref())?.trusting(&config.trust);
    let (agent, settings) = agent(&args, settings, &runtime, &config.adapters).await?;
    let tools = agent.tools();
    let request = NewRun {
        model: args.model.take().or(config.llm.default_model),
        wires: agent.wires().into(),
    };
    let prepared = PreparedRun::new(&args, agent, settings, assignment, sources).await?;

    let mut sessions = Sessions::new(&client).await;
    let printer = Arc::new(RunPrinter::new(args.json));
    let timer = RunTimer::new(printer.clone());
    let workspace = prepared.workspace.to_string_lossy().into_owned();
    let follower = EventFollower {
        client: sessions.client().clone(),
        reporter: printer.clone(),
        timer: Arc::clone(&timer),
        tools,
        workspace: workspace.clone(),
    };
    let mut interrupt = pin!(interrupt()?);
    let joining = async {
        let (id, token) =
            sessions.open(&name, &workspace, &levels, prepared.loop_id.is_some()).await?;
        RemoteGovernor::join(sessions.clone(), &id, &token, &request, follower).await
    };
    let joined = tokio::select! {
        joined = joining => joined,
        () = &mut interrupt => return Ok(Exit::Interrupted),
    };
    let (mut governor, policies) = match joined {
        Ok(joined) => joined,
        Err(fault) => {
            // A failure to end the session is ignored, so that the original error is reported.
            _ = sessions.end().await;
            return Err(fault);
        }
    };

    governor.looping = prepared.loop_id.clone().map(|id| (id, edits));
    let mut opening = opening(&prepared.agent, governor.route(), config.preset, &policies);
    opening.insert(0, ("server", client.address().into()));
    if !config.llm.providers.is_empty() {
        opening.push(("warning", "`llm.providers` is not used: the server has its own.".into()));
    }
    if let Some(name) = left.filter(|name| !policies.contains(name)) {
        let note =
            format!("the preset's `{name}` is not used: only the server's own policies can mask.");
        opening.push(("warning", note));
    }
    prepared.execute(&opening, &governor, &timer, &printer, interrupt).await
}
