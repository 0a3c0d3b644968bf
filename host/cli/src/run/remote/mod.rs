//! A run that a server governs. Only the sandbox is here.

mod audience;
mod edits;
mod forward;
mod governor;
mod levels;
mod sessions;

use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;

use checkrein_agent::{Agent, Clock};
use checkrein_runtime::Runtime;
use futures_util::TryStreamExt;
use reqwest::StatusCode;
use serde::Deserialize;

use super::header::opening;
use super::narrator::Narrator;
use super::notes::Notes;
use super::{Assignment, Ready, agent};
use crate::args::RunArgs;
use crate::client::Client;
use crate::exit::{Exit, Fault};
use crate::folders;
use crate::sessions::PATH;
use crate::setup::{Draft, agent_settings, idle_network};
use crate::signals::interrupt;
use audience::Audience;
use edits::Edits;
use governor::{RemoteGovernor, Wish};
use sessions::Sessions;

/// An entry of the server's `agents`.
#[derive(Deserialize)]
struct Named {
    name: String,
    /// The agent that it runs.
    agent: String,
}

/// The server's entry for a name that is not an agent's own, if it has one.
async fn named_agent(
    client: &Client,
    name: Option<&str>,
    adapters: &[PathBuf],
) -> Result<Option<Named>, Fault> {
    let Some(name) = name.filter(|name| Agent::check_name(name, adapters).is_err()) else {
        return Ok(None);
    };
    let agents: Vec<Named> = client.list("/v1/agents", &[]).try_collect().await?;
    Ok(agents.into_iter().find(|named| named.name == name))
}

pub async fn run(mut args: RunArgs) -> Result<Exit, Fault> {
    let client = args.server.client()?;
    let mut draft = Draft::checked(&args.config)?;
    draft.fetch().await?;
    let named = named_agent(&client, args.config.agent.as_deref(), &draft.config.adapters).await?;
    let mut choice = args.config.clone();
    if let Some(named) = named.as_ref().filter(|it| !draft.config.agents.contains_key(&it.name)) {
        choice.agent = Some(named.agent.clone());
    }
    let local = agent_settings(&draft.config, &choice, draft.agent_file.as_ref())?;
    let name = named.map_or(local.agent().into(), |named| named.name);
    let (edits, mut settings) = Edits::fetch(&client, &name, local).await?;
    settings.check_loops(&mut draft.mistakes);
    idle_network(&[&settings], &mut draft.mistakes);
    levels::refuse_the_unsendable(&mut draft, &settings);
    draft.mistakes.check()?;
    let (sources, config) = (draft.sources(), draft.config);
    let left = config
        .policies
        .placed()
        .find(|(name, _, place)| levels::is_left_to_the_server(&config, name, place));
    let left = left.map(|(name, ..)| name.to_owned());
    let assignment = Assignment::new(&mut args, &mut settings, &config.store)?;
    let levels = levels::read(&config, &settings, &assignment.rules);
    let runtime = Runtime::new(folders::cache().as_deref())?.trusting(&config.trust);
    let (agent, settings) = agent(&args, settings, &runtime, &config.adapters).await?;
    let tools = agent.tools();
    let wish = Wish::new(args.model.take().or(config.llm.default_model), agent.wires());
    let ready = Ready::new(&args, agent, settings, assignment, sources).await?;

    let notes = folders::cache().map(|it| Notes::remote(&it, client.address()));
    for note in notes.iter().flat_map(Notes::of_killed_runs) {
        let ended = client.delete::<serde_json::Value>(&format!("{PATH}/{}", note.session)).await;
        if ended.is_ok() || ended.is_err_and(|error| error.is(StatusCode::NOT_FOUND)) {
            note.remove();
        }
    }
    let client = client.patient();
    let narrator = Arc::new(Narrator::new(args.json));
    let clock = Clock::new(narrator.clone());
    let workspace = ready.workspace.to_string_lossy().into_owned();
    let audience = Audience {
        client: client.clone(),
        narrator: Arc::clone(&narrator),
        clock: Arc::clone(&clock),
        tools,
        workspace: workspace.clone(),
    };
    let (mut interrupt, mut sessions) = (pin!(interrupt()?), Sessions::new(client.clone(), notes));
    let joining = async {
        let (id, token) =
            sessions.open(&name, &workspace, &levels, ready.loop_id.is_some()).await?;
        RemoteGovernor::join(sessions.clone(), &id, &token, &wish, audience).await
    };
    let joined = tokio::select! {
        joined = joining => joined,
        () = &mut interrupt => return Ok(Exit::Interrupted),
    };
    let (mut governor, policies) = match joined {
        Ok(joined) => joined,
        Err(fault) => {
            // The first fault is the one to tell of.
            _ = sessions.end().await;
            return Err(fault);
        }
    };

    governor.looping = ready.loop_id.clone().map(|id| (id, edits));
    let mut opening = opening(&ready.agent, &governor.route, config.preset, &policies);
    opening.insert(0, ("server", client.address().into()));
    if !config.llm.providers.is_empty() {
        opening.push(("warning", "`llm.providers` is not used: the server has its own.".into()));
    }
    if let Some(name) = left.filter(|name| !policies.contains(name)) {
        let note =
            format!("the preset's `{name}` is not used: only the server's own policies can mask.");
        opening.push(("warning", note));
    }
    ready.perform(&opening, &governor, &clock, &narrator, interrupt).await
}
