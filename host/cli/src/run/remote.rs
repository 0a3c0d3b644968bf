//! A run that a server governs. Only the sandbox is here.

use std::path::PathBuf;
use std::sync::Arc;

use checkrein_agent::remote::{Edits, EventFollower, RemoteGovernors, Sessions};
use checkrein_agent::{Agent, RunTimer, remote};
use checkrein_api as api;
use checkrein_api::Client;
use checkrein_api::run::NewRun;
use checkrein_config::{CommandError, Document};
use checkrein_setup::{
    ConfigOptions, UnloadedConfig, agent_settings, check_merged_network, runtime,
};
use futures_util::TryStreamExt;

use super::{PreparedRun, RunArgs, agent, assignment};
use crate::exit::Exit;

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
    let options = ConfigOptions {
        finds_agent: true,
        interactive: args.interactive.is_some(),
        ..args.config.clone().into()
    };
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
    check_merged_network(&[&settings], &mut unloaded.mistakes);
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
    let runtime = runtime()?.trusting(&config.trust);
    let (agent, settings) = agent(&args, settings, &runtime, &config.adapters).await?;
    let tools = agent.tools();
    let credential_files = config.llm.credential_files();
    let request = NewRun {
        model: args.model.take().or(config.llm.default_model),
        wires: agent.wires().into(),
    };
    let prepared = PreparedRun::new(
        &args,
        agent,
        settings,
        assignment,
        sources,
        (&config.store, credential_files),
        request.model.is_some(),
    )
    .await?;

    let sessions = Sessions::new(&client).await;
    let timer = RunTimer::new(prepared.printer.clone());
    let follower = EventFollower {
        client: sessions.client().clone(),
        reporter: prepared.printer.clone(),
        timer: Arc::clone(&timer),
        tools,
        workspace: prepared.workspace.to_string_lossy().into_owned(),
    };
    let looping = prepared.loop_id.clone().map(|id| (id, Arc::new(edits)));
    let governors = RemoteGovernors { sessions, agent: name, levels, request, follower, looping };
    let more = |policies: &[String]| {
        let unused = (!config.llm.providers.is_empty())
            .then(|| "`llm.providers` is not used: the server has its own.".into());
        let left = left.filter(|name| !policies.contains(name)).map(|name| {
            format!("the preset's `{name}` is not used: only the server's own policies can mask.")
        });
        let warnings = unused.into_iter().chain(left).map(|text| ("warning", text));
        [("server", client.address().into())].into_iter().chain(warnings).collect()
    };
    prepared.execute(governors, config.preset, more, &timer).await
}
