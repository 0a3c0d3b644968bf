//! Policies that are run outside the chain's order: those that mask, and those that cap spend.

use std::sync::Arc;

use checkrein_config::{Mode, OnError};
use checkrein_model::{BindingCap, Event, EventData, LlmRequest, Objection, Phase};

use super::consult::failure_reason;
use super::{Pass, Traversal};
use crate::snapshot::Snapshot;
use crate::{EventContext, Session, Transaction};

const WITHHELD: &str = "[withheld, since it could not be masked]";

impl Pass {
    /// Turns a tool call's placeholders back, so that policies judge the call that will run. A call
    /// that the provider runs keeps its placeholders, since it leaves the host.
    pub(super) fn restore(&mut self) {
        let vault = self.snapshot.session.vault();
        let EventData::ToolCall(call) = &self.event.data else { return };
        if vault.is_empty() || call.provider_side {
            return;
        }
        let mut call = call.clone();
        self.restored = vault.restore_call(&mut call).into();
        if !self.restored.is_empty() {
            self.revise(Event { origin: self.event.origin, data: EventData::ToolCall(call) });
        }
    }

    /// Runs the policies that mask, so that the vault learns the event's originals before any other
    /// policy can quote them, or deny and so put them in the audit trail.
    pub async fn run_maskers(&mut self) -> Result<(), Objection> {
        let (chain, phase) = (Arc::clone(&self.snapshot.chain), self.event.phase());
        if !Phase::MASKED.contains(&phase) {
            return Ok(());
        }
        for (index, link) in chain.links.iter().enumerate() {
            if !link.policy.masks() || !self.applies(link).await? {
                continue;
            }
            let evaluated = self.run_policy(link, Traversal::First).await;
            if let (Err(cause), OnError::Deny) = (&evaluated.result, link.policy.on_error) {
                let objection = link.policy.objection(&failure_reason(cause));
                let mut withheld = Event::clone(&self.event);
                withheld.change_texts(|_| Some(WITHHELD.into()));
                self.event = withheld.into();
                self.steps.push(evaluated.step);
                return Err(objection);
            }
            self.masker_results.push((index, evaluated));
        }
        Ok(())
    }
}

impl Session {
    /// The caps that bind a model call of a policy's own. Such a call raises no event, so the
    /// policies that always run are asked, and all else that they say is dropped.
    pub async fn caps(
        self: &Arc<Self>,
        event_context: &EventContext,
    ) -> Result<Vec<BindingCap>, Objection> {
        let model = event_context.model.clone().unwrap_or_default();
        let request = LlmRequest { model, fallback: true, ..LlmRequest::default() };
        let event = Arc::new(Event::from_agent(EventData::LlmRequest(request)));
        // This transaction never takes the tree's lock, since the pass whose policy is calling may be
        // waiting for it.
        let transaction = Transaction::new(self);
        let pass = Pass::new(Snapshot::new(&transaction, event_context, &Arc::default()), &event);
        let mut caps = Vec::new();
        for link in &pass.snapshot.chain.links {
            let policy = &link.policy;
            // A policy that calls out is skipped, or its own call would run it again, without end.
            let is_budget = policy.description().always && !policy.calls_out();
            if !is_budget || policy.mode == Mode::Shadow || !pass.applies(link).await? {
                continue;
            }
            match pass.run_policy(link, Traversal::First).await.result {
                Ok(output) => {
                    caps.extend(output.effects.caps.iter().map(|cap| self.bind(link, cap)))
                }
                Err(cause) if policy.on_error == OnError::Deny => {
                    return Err(policy.objection(&failure_reason(&cause)));
                }
                Err(_) => {}
            }
        }
        Ok(caps)
    }
}
