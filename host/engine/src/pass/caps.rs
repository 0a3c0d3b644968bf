//! Finds the caps on a policy's own model call.

use std::sync::Arc;

use checkrein_config::{Mode, OnError};
use checkrein_model::{BindingCap, Event, EventData, LlmRequest, Objection};

use super::consult::failure_reason;
use super::{Pass, Traversal};
use crate::snapshot::Snapshot;
use crate::{EventContext, Session, Transaction};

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
