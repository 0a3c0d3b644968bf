//! Judges a call that holds code as the calls in that code, and then as whatever else it may do.

use std::sync::Arc;

use checkrein_model::{CodeCall, Directives, Event, EventData, Json, Objection, Ruling, ToolCall};
use checkrein_store::StoreError;
use serde::{Deserialize, Serialize};

use crate::snapshot::Judgement;
use crate::{Consent, Finding, Occasion, Pretence, Transaction};

/// The nested calls that have been allowed so far. Each is committed with the question, so none is judged again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// The arguments of each, if policies changed them.
    arguments: Vec<Option<Json>>,
    reminders: Vec<String>,
}

impl Transaction {
    /// Goes on from where `consent` was given. The code runs only if every part of it is allowed.
    pub(crate) async fn find_in_code(
        &self,
        event: &Event,
        code: CodeCall<'_>,
        occasion: &Occasion,
        judgement: &Arc<Judgement>,
        consent: &Consent,
    ) -> Result<Finding, StoreError> {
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
            let mut finding = match self.settled(judged, true).filter(|_| !is_rest) {
                Some(ruling) => Finding::Ruled(ruling.into()),
                None => {
                    let finding = self.find_one(judged, occasion, judgement, &consent).await?;
                    if let (Finding::Ruled(ruling), false) = (&finding, is_rest) {
                        self.settle(judged, ruling, true);
                    }
                    finding
                }
            };
            if let Finding::Asked(_) = &finding {
                let later = nested.iter().skip(next + 1);
                let rest = Some(&outer).filter(|_| !is_rest && !code.is_only_calls());
                let denial =
                    self.first_denial(later.chain(rest).collect(), occasion, judgement).await?;
                finding = denial.unwrap_or(finding);
            }
            let ruling = match finding {
                Finding::Asked(mut question) => {
                    question.consent.earlier = allowed;
                    return Ok(Finding::Asked(question));
                }
                Finding::Ruled(ruling) => *ruling,
            };
            allowed.reminders.extend(ruling.directives.reminders.iter().cloned());
            if !is_rest {
                let call = ruling.event.tool_call().filter(|_| ruling.rewritten);
                allowed.arguments.push(call.map(|call| call.arguments.clone()));
            }
            let is_last =
                is_rest || allowed.arguments.len() == nested.len() && code.is_only_calls();
            let stop = ruling.directives.stop.clone().filter(|_| !is_last);
            let denial: Option<Objection> = ruling.denial.clone().or(stop);
            if is_last || denial.is_some() {
                let left = if is_rest {
                    ruling.event.clone()
                } else {
                    part(code.with_arguments(&allowed.arguments))
                };
                let directives = Directives {
                    reminders: allowed.reminders,
                    permit: false,
                    ..ruling.directives.clone()
                };
                let action = self.session().action(&left).map(Arc::new);
                let whole = Ruling {
                    rewritten: *left != *event,
                    event: left,
                    versions: Vec::new(),
                    action,
                    denial,
                    directives,
                    ..ruling
                };
                return Ok(Finding::Ruled(whole.into()));
            }
            consent = Consent::default();
        }
    }

    /// Nobody is asked about one part of some code if a later part would be denied.
    async fn first_denial(
        &self,
        parts: Vec<&Arc<Event>>,
        occasion: &Occasion,
        judgement: &Arc<Judgement>,
    ) -> Result<Option<Finding>, StoreError> {
        let is_denial =
            |finding: &Finding| matches!(finding, Finding::Ruled(it) if it.denial.is_some());
        let pretence = Pretence { is_dry: true, ..occasion.pretence.clone() };
        let (dry, none) = (Occasion { pretence, ..occasion.clone() }, Consent::default());
        for part in parts {
            if is_denial(&self.find_one(part, &dry, judgement, &none).await?) {
                return Ok(
                    Some(self.find_one(part, occasion, judgement, &none).await?).filter(is_denial)
                );
            }
        }
        Ok(None)
    }
}
