//! Handles an event's masked values before the chain runs.

use std::sync::Arc;

use checkrein_config::OnError;
use checkrein_model::{Event, EventData, Objection, Phase};

use super::consult::failure_reason;
use super::{Pass, Traversal};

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
