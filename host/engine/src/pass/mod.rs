//! One run of the chain over one event. Nothing here changes the store.

mod asks;
mod caps;
mod consult;
mod maskers;
mod staged;

use std::sync::Arc;
use std::time::Instant;

use checkrein_model::{Action, Event, EventData, Objection, Phase, ToolCall, Verdict};
use checkrein_runtime::PolicyOutput;
use checkrein_store::Step;

pub use self::consult::FAILURE_PREFIX;
use self::consult::PolicyResult;
pub(crate) use self::consult::failure_reason;
use crate::chain::Link;
use crate::snapshot::Snapshot;

/// One policy's output for one version of the event, after its entry's settings were applied.
struct PolicyEvaluation {
    link: usize,
    /// The version of the event that it left behind.
    revision: usize,
    /// Whether it asked, even in shadow mode.
    asked: bool,
    output: PolicyOutput,
}

/// One run of the chain, with the verdicts so far.
pub struct Pass {
    snapshot: Arc<Snapshot>,
    event: Arc<Event>,
    action: Option<Arc<Action>>,
    /// The event after each change.
    versions: Vec<Arc<Event>>,
    /// The placeholders that were restored in the call, with their kinds.
    restored: Arc<[(String, String)]>,
    /// The results of the policies that mask, which ran ahead of the chain, by link.
    masker_results: Vec<(usize, PolicyResult)>,
    evaluations: Vec<PolicyEvaluation>,
    steps: Vec<Step>,
    denial: Option<Objection>,
    /// The last link whose ALLOW settled its tier.
    settled_by: Option<usize>,
    started: Instant,
}

impl Pass {
    pub fn new(snapshot: Arc<Snapshot>, event: &Arc<Event>) -> Self {
        Self {
            action: snapshot.action(event).map(Arc::new),
            snapshot,
            event: Arc::clone(event),
            versions: Vec::new(),
            restored: Arc::default(),
            masker_results: Vec::new(),
            evaluations: Vec::new(),
            steps: Vec::new(),
            denial: None,
            settled_by: None,
            started: Instant::now(),
        }
    }

    pub async fn run(snapshot: Arc<Snapshot>, event: &Arc<Event>) -> Self {
        let mut pass = Self::new(snapshot, event);
        pass.denial = pass.run_chain().await.err();
        pass
    }

    async fn run_chain(&mut self) -> Result<(), Objection> {
        self.restore();
        if let EventData::ToolCall(ToolCall { flaw: Some(flaw), .. }) = &self.event.data {
            return Err(Objection::by_host(format!(
                "The tool call is malformed: {flaw}. Send it again, well formed."
            )));
        }
        if self.snapshot.session.has_ended() {
            return Err(Objection::by_host("The session has ended. Start a new one."));
        }
        self.run_maskers().await?;
        self.traverse(Traversal::First).await?;
        if matches!(self.event.phase(), Phase::ToolCall | Phase::LlmRequest)
            && !self.versions.is_empty()
        {
            self.traverse(Traversal::Final).await?;
        }
        Ok(())
    }

    fn revise(&mut self, event: Event) {
        self.action = self.snapshot.action(&event).map(Arc::new);
        self.event = Arc::new(event);
        self.versions.push(Arc::clone(&self.event));
    }

    fn is_settled(&self, link: &Link) -> bool {
        self.settled_by.is_some_and(|by| self.snapshot.chain.links[by].tier == link.tier)
    }

    /// Whether a policy wants this event, and its condition holds.
    async fn applies(&self, Link { policy, .. }: &Link) -> Result<bool, Objection> {
        if !policy.wants(self.event.phase())
            || policy.paid_only && self.snapshot.is_covered(&self.event)
        {
            return Ok(false);
        }
        let holds = self.snapshot.condition_holds(policy).await;
        holds.map_err(|error| {
            policy.objection(&format!("Its condition cannot be checked: {error}."))
        })
    }

    /// Goes down the chain until a policy denies. A policy is not consulted twice on the same version
    /// of the event.
    async fn traverse(&mut self, traversal: Traversal) -> Result<(), Objection> {
        let chain = Arc::clone(&self.snapshot.chain);
        self.settled_by = None;
        for (index, link) in chain.links.iter().enumerate() {
            let policy = &link.policy;
            let is_skipped =
                self.is_settled(link) && !policy.description().always && !policy.masks();
            if is_skipped || !self.applies(link).await? {
                continue;
            }
            let seen = self.evaluations.iter().find(|evaluation| {
                evaluation.link == index && evaluation.revision == self.versions.len()
            });
            let verdict = match seen {
                Some(evaluation) => evaluation.output.verdict.clone(),
                None => self.consult(index, link, traversal).await,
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
enum Traversal {
    /// Policies may change the event.
    First,
    /// A tool call or the model was changed, and those who have not seen the result judge it.
    Final,
}
