//! The work of a run: its start is judged, its sandbox made, and the agent takes its turns.

use checkrein_gateway::Tenant;
use checkrein_sandbox::Isolation;

use super::stage::{Stage, Staging};
use super::{Ending, Outcome, Terms};
use crate::RunError;

/// How many turns policies may ask for.
const MAX_TURNS: usize = 100;

/// How a run ended, unless it completed.
pub type End = (Outcome, String);

pub struct Task {
    pub agent: String,
    pub prompt: String,
    pub terms: Terms,
    pub staging: Staging,
}

impl Task {
    /// Gives none if the work was completed, or if `ending` came first.
    pub async fn work(
        self,
        tenant: &Tenant,
        announce: impl FnOnce(&Terms, &Isolation),
        ending: &Ending,
    ) -> Result<Option<End>, RunError> {
        let Self { agent, prompt, terms, staging } = self;
        let admission = async {
            let start = tenant
                .start(terms.event(&agent))
                .await
                .map_err(|objection| objection.to_string())?;
            // Each version counts, so that a later policy cannot undo what an earlier one asked.
            let terms = start
                .iter()
                .try_fold(terms, |terms, version| terms.tightened(version, &staging.workspace))?;
            Ok((terms, tenant.prompt(&prompt).await.map_err(|objection| objection.to_string())?))
        };
        let (terms, prompt) = tokio::select! {
            admitted = admission => match admitted {
                Ok(admitted) => admitted,
                Err(refusal) => return Ok(Some((Outcome::Stopped, refusal))),
            },
            () = ending.wait() => return Ok(None),
        };
        let stage = staging.build(&terms, tenant).await?;
        if terms.needs_bubblewrap && !stage.sandbox.isolation().is_bubblewrap() {
            return Ok(Some((
                Outcome::Stopped,
                "a policy requires bubblewrap, which does not work here. Install it".into(),
            )));
        }
        announce(&terms, stage.sandbox.isolation());
        take_turns(stage, prompt, tenant, ending).await
    }
}

async fn take_turns(
    mut stage: Stage,
    mut prompt: String,
    tenant: &Tenant,
    ending: &Ending,
) -> Result<Option<End>, RunError> {
    for _ in 0..MAX_TURNS {
        let turn = stage.worker.turn(&prompt, tenant, &*stage.sandbox, ending).await?;
        // Exit codes say little: some agents exit 0 after a refusal. The gateway knows.
        let standing = tenant.standing();
        if let Some(objection) = standing.stop {
            return Ok(Some((Outcome::Stopped, objection.to_string())));
        }
        if let Some(failure) = standing.failure.or(turn.err()) {
            return Ok(Some((Outcome::Failed, failure)));
        }
        match tenant.take_another_turn() {
            Some(next) if !ending.has_come() => prompt = next,
            _ => return Ok(None),
        }
    }
    Ok(Some((Outcome::Stopped, format!("policies asked for more than {MAX_TURNS} turns"))))
}
