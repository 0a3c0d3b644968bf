//! Judges a call that holds code as the calls in that code, and then as whatever else it may do.

use std::sync::Arc;

use checkrein_model::{CodeCall, Directives, Event, EventData, Objection, Ruling, ToolCall};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::sitting::Sitting;
use crate::{Consent, Finding, Occasion, Pretence, Session};

/// The nested calls that have been allowed so far. Each is committed, so none is judged again.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Allowed {
    /// The arguments of each, if policies changed them.
    arguments: Vec<Option<Map<String, Value>>>,
    reminders: Vec<String>,
}

impl Session {
    /// Goes on from where `consent` was given. The code runs only if every part of it is allowed.
    pub(crate) async fn find_in_code(
        self: &Arc<Self>,
        event: &Event,
        code: CodeCall<'_>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
        consent: &Consent,
    ) -> Finding {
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
            let mut finding = self.find_one(judged, occasion, sitting, &consent).await;
            if let Finding::Asked(_) = &finding {
                let later = nested.iter().skip(next + 1);
                let rest = Some(&outer).filter(|_| !is_rest && !code.is_only_calls());
                let denial =
                    self.first_denial(later.chain(rest).collect(), occasion, sitting).await;
                finding = denial.unwrap_or(finding);
            }
            let ruling = match finding {
                Finding::Asked(mut question) => {
                    question.consent.earlier = allowed;
                    return Finding::Asked(question);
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
                    Arc::unwrap_or_clone(part(code.with_arguments(&allowed.arguments)))
                };
                let directives = Directives {
                    reminders: allowed.reminders,
                    permit: false,
                    ..ruling.directives.clone()
                };
                let action = self.action(&left).map(Arc::new);
                let whole = Ruling {
                    rewritten: left != *event,
                    event: left,
                    versions: Vec::new(),
                    action,
                    denial,
                    directives,
                    ..ruling
                };
                return Finding::Ruled(whole.into());
            }
            consent = Consent::default();
        }
    }

    /// Nobody is asked about one part of some code if a later part would be denied.
    async fn first_denial(
        self: &Arc<Self>,
        parts: Vec<&Arc<Event>>,
        occasion: &Occasion,
        sitting: &Arc<Sitting>,
    ) -> Option<Finding> {
        let is_denial =
            |finding: &Finding| matches!(finding, Finding::Ruled(it) if it.denial.is_some());
        let pretence = Pretence { is_dry: true, ..occasion.pretence.clone() };
        let (dry, none) = (Occasion { pretence, ..occasion.clone() }, Consent::default());
        for part in parts {
            if self.decide(part, &dry, sitting, &none).await.is_ok_and(|it| is_denial(&it)) {
                return Some(self.find_one(part, occasion, sitting, &none).await).filter(is_denial);
            }
        }
        None
    }
}
