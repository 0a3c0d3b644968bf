//! The work of a run: its start is judged, its sandbox made, and the agent takes its turns.

use std::path::Path;

use checkrein_model::EventData;
use checkrein_sandbox::Isolation;
use serde_json::Value;
use tokio::net::UnixListener;

use super::stage::{Stage, Staging};
use super::{Ending, Outcome, Terms};
use crate::agent::NATIVE_LLM;
use crate::builtin::Builtin;
use crate::egress::Egress;
use crate::{Governor, RunError};

/// How many turns policies may ask for.
const MAX_TURNS: usize = 100;

/// How a run ended, unless it completed.
pub type End = (Outcome, String);

pub struct Task {
    pub agent: String,
    pub prompt: String,
    pub terms: Terms,
    pub staging: Staging,
    /// How each setting reaches the agent. It is recorded with the start.
    pub manifest: Option<Value>,
}

impl Task {
    /// Gives none if the work was completed, or if `ending` came first.
    pub async fn work(
        self,
        governor: &dyn Governor,
        announce: impl FnOnce(&Terms, &Isolation),
        ending: &Ending,
    ) -> Result<Option<End>, RunError> {
        let Self { agent, prompt, terms, staging, manifest } = self;
        let admission = admit(governor, &agent, manifest, terms, &prompt, &staging.workspace);
        let (terms, prompt) = tokio::select! {
            admitted = admission => match admitted? {
                Ok(admitted) => admitted,
                Err(refusal) => return Ok(Some((Outcome::Stopped, refusal))),
            },
            () = ending.wait() => return Ok(None),
        };
        if agent == NATIVE_LLM {
            return tokio::select! {
                turn = Builtin::ask_once(governor, &prompt) => end_of_turn(turn, governor).await,
                () = ending.wait() => Ok(None),
            };
        }
        let stage = staging.build(&terms, governor).await?;
        if terms.needs_bubblewrap && !stage.sandbox.isolation().is_bubblewrap() {
            return Ok(Some((
                Outcome::Stopped,
                "a policy requires bubblewrap, which is not in use. Install it, and set `agent.sandbox.kind: native`".into(),
            )));
        }
        announce(&terms, stage.sandbox.isolation());
        if !terms.network.is_open() {
            return take_turns(stage, prompt, governor, ending).await;
        }
        let listener = UnixListener::bind(stage.sandbox.proxy_socket())?;
        let egress = Egress { settings: &terms.network, judge: |to| governor.connect(to) };
        tokio::select! {
            end = take_turns(stage, prompt, governor, ending) => end,
            never = egress.serve(&listener) => match never {},
        }
    }
}

/// The terms and the prompt as the policies left them, or else why the run must not start.
async fn admit(
    governor: &dyn Governor,
    agent: &str,
    manifest: Option<Value>,
    terms: Terms,
    prompt: &str,
    workspace: &Path,
) -> Result<Result<(Terms, String), String>, RunError> {
    let mut event = terms.event(agent);
    if let (EventData::AgentStart(call), Some(manifest)) = (&mut event.data, manifest) {
        call.arguments.insert("manifest".into(), manifest);
    }
    let start = governor.start(event).await?;
    // Each version counts, so that a later policy cannot undo what an earlier one asked.
    let terms = start.map_err(|objection| objection.to_string()).and_then(|versions| {
        versions.iter().try_fold(terms, |terms, version| terms.tightened(version, workspace))
    });
    let terms = match terms {
        Ok(terms) => terms,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let prompt = governor.prompt(prompt).await?;
    Ok(prompt.map(|prompt| (terms, prompt)).map_err(|objection| objection.to_string()))
}

async fn take_turns(
    mut stage: Stage,
    mut prompt: String,
    governor: &dyn Governor,
    ending: &Ending,
) -> Result<Option<End>, RunError> {
    for _ in 0..MAX_TURNS {
        let turn = stage.worker.turn(&prompt, governor, &*stage.sandbox, ending).await?;
        if let Some(end) = end_of_turn(turn, governor).await? {
            return Ok(Some(end));
        }
        match governor.take_another_turn().await? {
            Some(next) if !ending.has_come() => prompt = next,
            _ => return Ok(None),
        }
    }
    Ok(Some((Outcome::Stopped, format!("policies asked for more than {MAX_TURNS} turns"))))
}

/// Exit codes say little: some agents exit 0 after a refusal. The gateway knows.
async fn end_of_turn(
    turn: Result<(), String>,
    governor: &dyn Governor,
) -> Result<Option<End>, RunError> {
    let standing = governor.standing().await?;
    let stop = standing.stop.map(|objection| (Outcome::Stopped, objection.to_string()));
    Ok(stop.or(standing.failure.or(turn.err()).map(|failure| (Outcome::Failed, failure))))
}
