//! One run of the chain over one event. Nothing here changes the store.

mod consult;
mod outcome;

use std::sync::Arc;
use std::time::Instant;

use checkrein_model::{Action, Event, Objection, Phase, Verdict};
use checkrein_runtime::Answer;
use checkrein_store::Step;

pub use outcome::Conclusion;

use crate::snapshot::Snapshot;

/// What one policy said on one look at the event, after its entry's settings were applied.
struct Look {
    link: usize,
    /// The version of the event that it left behind.
    revision: usize,
    /// Whether it asked, even in shadow mode.
    asked: bool,
    answer: Answer,
}

/// The chain's findings so far.
pub struct Pass {
    snapshot: Arc<Snapshot>,
    event: Arc<Event>,
    action: Option<Arc<Action>>,
    /// The event after each change.
    versions: Vec<Arc<Event>>,
    looks: Vec<Look>,
    steps: Vec<Step>,
    denial: Option<Objection>,
    /// The last link whose ALLOW settled its tier.
    settled_by: Option<usize>,
    started: Instant,
}

impl Pass {
    pub async fn run(snapshot: Arc<Snapshot>, event: &Arc<Event>) -> Self {
        let mut pass = Self {
            action: snapshot.action(event).map(Arc::new),
            snapshot,
            event: Arc::clone(event),
            versions: Vec::new(),
            looks: Vec::new(),
            steps: Vec::new(),
            denial: None,
            settled_by: None,
            started: Instant::now(),
        };
        let is_call = event.phase() == Phase::ToolCall;
        let flaw =
            pass.action.as_ref().filter(|_| is_call).and_then(|action| action.call.flaw.clone());
        pass.denial = match flaw {
            Some(flaw) => Some(Objection::by_host(format!(
                "The tool call is malformed: {flaw}. Send it again, well formed."
            ))),
            None => pass.walk(Walk::First).await.err(),
        };
        if pass.denial.is_none() && is_call && !pass.versions.is_empty() {
            pass.denial = pass.walk(Walk::FinalCall).await.err();
        }
        pass
    }

    /// Goes down the chain until a policy denies. A policy that has already seen the event as it
    /// now is, is not consulted again.
    async fn walk(&mut self, walk: Walk) -> Result<(), Objection> {
        let session = Arc::clone(&self.snapshot.session);
        self.settled_by = None;
        for (index, link) in session.links.iter().enumerate() {
            let policy = &link.policy;
            let settled = self.settled_by.is_some_and(|by| session.links[by].tier == link.tier);
            if !policy.wants(self.event.phase()) || (settled && !policy.description().always) {
                continue;
            }
            let holds = self.snapshot.condition_holds(policy).await;
            if !holds.map_err(|error| {
                policy.objection(&format!("Its condition cannot be checked: {error}."))
            })? {
                continue;
            }
            let seen = self
                .looks
                .iter()
                .find(|look| look.link == index && look.revision == self.versions.len());
            let verdict = match seen {
                Some(look) => look.answer.verdict.clone(),
                None => self.consult(index, link, walk).await,
            };
            match verdict {
                Verdict::Deny(reason) => return Err(policy.objection(&reason)),
                Verdict::Allow => self.settled_by = Some(index),
                Verdict::Abstain | Verdict::Ask(_) => {}
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    /// Policies may change the event.
    First,
    /// A tool call was changed, and those who have not seen the result judge it.
    FinalCall,
}
