//! Finding a model that policies allow, a budget pays for and a provider answers with.

use std::collections::VecDeque;

use axum::http::StatusCode;
use checkrein_model::Objection;

use super::client::{Client, Wait};
use super::dispatch::{Dispatch, NewRelay, Opened};
use super::{Bill, Exchange};
use crate::Route;
use crate::failure::Failure;
use crate::judge::{Admitted, Judged};
use crate::provider::Outlook;
use crate::wire::Relay;

impl Exchange {
    /// Tries the model that was asked for, then the fallbacks. Policies judge each one.
    pub(super) async fn choose(
        &self,
        mut judged: Judged<'_, '_>,
        new_relay: Option<NewRelay<'_>>,
        mut relay: Option<&mut Box<dyn Relay>>,
        client: &mut Client,
        bill: &mut Bill,
    ) -> Result<(Route, Opened), Failure> {
        let asked = judged.route.clone();
        let mut candidates: VecDeque<Route> = self.providers.fallbacks(self.wire).collect();
        let (mut next, mut failed) = (asked.clone(), Vec::<Route>::new());
        let mut first_failure = None;
        loop {
            let admitting = judged.admit(&next, !failed.is_empty());
            let Admitted { route, body, mut caps } =
                client.wait(relay.as_deref_mut(), Wait::Verdict, admitting).await?;
            // A cap does not bind the model that it falls back on.
            caps.retain(|binding| {
                let otherwise = binding.cap.otherwise.as_deref();
                let reroute = |model| self.providers.reroute(Some(&route), model, self.wire).ok();
                otherwise.and_then(reroute).is_none_or(|cheaper| cheaper != route)
            });
            if !failed.contains(&route) {
                let is_policys_choice = route != next;
                bill.baseline =
                    asked.facts.price().filter(|_| route != asked && first_failure.is_none());
                let dispatch = Dispatch {
                    providers: &self.providers,
                    settings: self.settings,
                    session: &self.tenant.session,
                    head: &self.head,
                    rerouted: route != asked,
                    route: route.clone(),
                    body,
                    output: judged.output,
                    carries_stored_input: judged.conversation.carries_stored_input,
                    caps,
                    new_relay,
                };
                match client.wait(relay.as_deref_mut(), Wait::Provider, dispatch.open(bill)).await {
                    Ok(opened) => return Ok((route, opened)),
                    Err(Failure::Unaffordable { objection, otherwise }) => {
                        let cheaper =
                            self.providers.reroute(Some(&route), &otherwise, self.wire)?;
                        if failed.contains(&cheaper) {
                            let refusal = judged.refuse(&route, objection).await;
                            return Err(first_failure.unwrap_or(refusal));
                        }
                        candidates.push_front(cheaper);
                    }
                    Err(Failure::Refused(objection)) => {
                        return Err(judged.refuse(&route, objection).await);
                    }
                    Err(failure) => {
                        // A model that a policy chose may lack a feature that the request uses.
                        if is_policys_choice && rejects_the_model(&failure) {
                            candidates.push_front(next);
                        } else if failure.outlook() == Outlook::Hopeless {
                            return Err(failure);
                        } else if is_policys_choice {
                            candidates.push_front(next);
                        }
                        tracing::info!(model = %route, "giving up on a model: {:?}", failure.to_string());
                        first_failure.get_or_insert(failure);
                    }
                }
                failed.push(route);
            }
            candidates.retain(|candidate| !failed.contains(candidate));
            next = match (candidates.pop_front(), first_failure.take()) {
                (Some(candidate), failure) => {
                    first_failure = failure;
                    candidate
                }
                (None, Some(failure)) => return Err(failure),
                (None, None) => {
                    let message = "policies keep choosing a model that the budget cannot pay for. Raise the budget.";
                    return Err(judged.refuse(&asked, Objection::by_host(message)).await);
                }
            };
        }
    }
}

fn rejects_the_model(failure: &Failure) -> bool {
    matches!(
        failure,
        Failure::Provider { status: StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND, .. }
    )
}
