//! Judges a call that holds code as the calls in that code, and then as whatever else it may do.

use std::sync::Arc;

use checkrein_model::{
    CodeCall, Directives, Event, EventData, FinalDecision, Json, Objection, ToolCall,
};
use checkrein_store::StoreError;
use serde::{Deserialize, Serialize};

use crate::snapshot::DecisionState;
use crate::{ChainDecision, Consent, ContextOverrides, EventContext, Transaction};

/// The nested calls that have been allowed so far. Each is committed with the question, so none is judged again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct AllowedCalls {
    /// The arguments of each, if policies changed them.
    arguments: Vec<Option<Json>>,
    reminders: Vec<String>,
}

impl Transaction {
    /// Goes on from where `consent` was given. The code runs only if every part of it is allowed.
    pub(crate) async fn decide_code(
        &self,
        event: &Event,
        code: CodeCall<'_>,
        event_context: &EventContext,
        decision_state: &Arc<DecisionState>,
        consent: &Consent,
    ) -> Result<ChainDecision, StoreError> {
        let part = |call: ToolCall| {
            Arc::new(Event { origin: event.origin, data: EventData::ToolCall(call) })
        };
        let nested: Vec<_> = code.nested().into_iter().map(part).collect();
        let (mut allowed, mut consent) = (consent.earlier.clone(), consent.clone());
        loop {
            let outer = part(code.with_arguments(&allowed.arguments));
            let next = allowed.arguments.len();
            let is_rest = next == nested.len();
            let judged = nested.get(next).unwrap_or(&outer);
            let mut chain_decision = match self.logged_decision(judged, true).filter(|_| !is_rest) {
                Some(decided) => ChainDecision::Final(decided.into()),
                None => {
                    let chain_decision =
                        self.decide_one(judged, event_context, decision_state, &consent).await?;
                    if let (ChainDecision::Final(decided), false) = (&chain_decision, is_rest) {
                        self.log_decision(judged, decided, true);
                    }
                    chain_decision
                }
            };
            if let ChainDecision::Asked(_) = &chain_decision {
                let later = nested.iter().skip(next + 1);
                let rest = Some(&outer).filter(|_| !is_rest && !code.is_only_calls());
                let denial = self
                    .first_denial(later.chain(rest).collect(), event_context, decision_state)
                    .await?;
                chain_decision = denial.unwrap_or(chain_decision);
            }
            let decided = match chain_decision {
                ChainDecision::Asked(mut question) => {
                    question.consent.earlier = allowed;
                    return Ok(ChainDecision::Asked(question));
                }
                ChainDecision::Final(decided) => *decided,
            };
            allowed.reminders.extend(decided.directives.reminders.iter().cloned());
            if !is_rest {
                let call = decided.event.tool_call().filter(|_| decided.rewritten);
                allowed.arguments.push(call.map(|call| call.arguments.clone()));
            }
            let is_last =
                is_rest || allowed.arguments.len() == nested.len() && code.is_only_calls();
            let stop = decided.directives.stop.clone().filter(|_| !is_last);
            let denial: Option<Objection> = decided.denial.clone().or(stop);
            if is_last || denial.is_some() {
                let left = if is_rest {
                    decided.event.clone()
                } else {
                    part(code.with_arguments(&allowed.arguments))
                };
                let directives = Directives {
                    reminders: allowed.reminders,
                    permit: false,
                    ..decided.directives.clone()
                };
                let action = self.session().action(&left).map(Arc::new);
                let whole = FinalDecision {
                    rewritten: *left != *event,
                    event: left,
                    versions: Vec::new(),
                    action,
                    denial,
                    directives,
                    ..decided
                };
                return Ok(ChainDecision::Final(whole.into()));
            }
            consent = Consent::default();
        }
    }

    /// Nobody is asked about one part of some code if a later part would be denied.
    async fn first_denial(
        &self,
        parts: Vec<&Arc<Event>>,
        event_context: &EventContext,
        decision_state: &Arc<DecisionState>,
    ) -> Result<Option<ChainDecision>, StoreError> {
        let is_denial = |result: &ChainDecision| matches!(result, ChainDecision::Final(it) if it.denial.is_some());
        let overrides = ContextOverrides { is_dry: true, ..event_context.overrides.clone() };
        let (dry, none) = (EventContext { overrides, ..event_context.clone() }, Consent::default());
        for part in parts {
            if is_denial(&self.decide_one(part, &dry, decision_state, &none).await?) {
                return Ok(Some(
                    self.decide_one(part, event_context, decision_state, &none).await?,
                )
                .filter(is_denial));
            }
        }
        Ok(None)
    }
}
