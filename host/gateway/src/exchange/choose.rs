//! Finding a model that policies allow, a budget pays for and a provider answers with.

use std::collections::VecDeque;

use axum::http::StatusCode;
use checkrein_model::{BindingCap, Objection};
use checkrein_wire::{AskedExtras, Conversation, ProviderWire, Relay};

use super::client::{Client, Wait};
use super::dispatch::{Dispatch, NewRelay, OpenedReply};
use super::{Billing, Exchange};
use crate::Route;
use crate::error::ExchangeError;
use crate::judge::{AdmittedRequest, JudgedRequest};
use crate::provider::Retryability;

/// The models that are left to try, and what came of the others.
#[derive(Default)]
pub(super) struct Candidates {
    /// Absent until the model that was asked for is known. The first is the one being tried.
    left: Option<VecDeque<Route>>,
    failed: Vec<Route>,
    /// What the client is told if none answers: the first provider's error, or else a budget's refusal.
    outage: Option<ExchangeError>,
    refusal: Option<Objection>,
    /// Whether the reply's text is held back until it has been judged, whichever model writes it.
    pub holds_text: bool,
}

impl Candidates {
    fn skip(&mut self) {
        self.left.as_mut().map(VecDeque::pop_front);
    }

    fn next(&mut self) -> Option<Route> {
        let left = self.left.as_mut()?;
        left.retain(|route| !self.failed.contains(route));
        left.front().cloned()
    }
}

impl Exchange {
    /// Tries the model that was asked for, then the fallbacks. Policies judge each one, and may
    /// choose another. After a restart, it goes on with the model that it was trying.
    pub(super) async fn choose(
        &self,
        mut judged: JudgedRequest<'_, '_>,
        candidates: &mut Candidates,
        new_relay: Option<NewRelay<'_>>,
        mut relay: Option<&mut Box<dyn Relay>>,
        client: &mut Client,
        billing: &mut Billing,
    ) -> Result<(Route, OpenedReply), ExchangeError> {
        let asked = judged.route.clone();
        let all = || {
            [asked.clone()].into_iter().chain(self.providers.fallbacks(self.client_wire)).collect()
        };
        candidates.left.get_or_insert_with(all);
        while let Some(candidate) = candidates.next() {
            let admitting = judged.admit(&candidate, !candidates.failed.is_empty());
            let AdmittedRequest { route, body, beta, caps, input_tokens } =
                client.wait(relay.as_deref_mut(), Wait::Decision, admitting).await?;
            if candidates.failed.contains(&route) {
                judged.transaction().commit().await?;
                candidates.skip();
                continue;
            }
            billing.baseline =
                asked.facts.known_price().filter(|_| route != asked && candidates.outage.is_none());
            let (provider_wire, is_translated) = self.delivery(&route, &asked, &body);
            let dispatch = Dispatch {
                providers: &self.providers,
                settings: self.settings,
                transaction: judged.transaction(),
                estimator: &self.gateway_session.estimator,
                head: &self.head,
                asked: &asked,
                provider_wire,
                is_translated,
                operation: self.operation,
                // Translation carries no tier, and none of the provider's tools.
                extras: if caps.is_empty() || is_translated {
                    AskedExtras::default()
                } else {
                    self.extras(judged.conversation, &body)?
                },
                caps: self.binding_caps(caps, &route),
                route: route.clone(),
                body: body.into(),
                input_tokens,
                beta,
                output: judged.output,
                stored: &judged.conversation.stored,
                new_relay,
            };
            match client.wait(relay.as_deref_mut(), Wait::Provider, dispatch.open(billing)).await {
                Ok(opened) => return Ok((route, opened)),
                Err(ExchangeError::Overtaken) => return Err(ExchangeError::Overtaken),
                Err(ExchangeError::Refused(objection)) => {
                    return Err(judged.refuse(&route, objection).await);
                }
                Err(ExchangeError::Unaffordable { objection, otherwise }) => {
                    // The fallback chain is for outages, and not for a budget's choice.
                    let cheaper =
                        self.providers.reroute(Some(&route), &otherwise, self.client_wire);
                    candidates.refusal = Some(match &cheaper {
                        Ok(_) => objection,
                        Err(error) => {
                            objection.because(&format!("`{otherwise}` cannot stand in: {error}"))
                        }
                    });
                    candidates.left = Some(cheaper.into_iter().collect());
                }
                Err(failure) => {
                    // A model that a policy chose may lack a feature that the request uses.
                    let was_chosen = route != candidate;
                    let is_unfit = match failure {
                        ExchangeError::Untranslatable(_) => {
                            was_chosen || candidates.outage.is_some()
                        }
                        _ => was_chosen && rejects_the_model(&failure),
                    };
                    if failure.retryability() == Retryability::Permanent && !is_unfit {
                        return Err(failure);
                    }
                    if was_chosen {
                        judged.keep_to_the_asked_model().await?;
                    }
                    tracing::info!(model = %route, "giving up on a model: {:?}", failure.to_string());
                    candidates.outage.get_or_insert(failure);
                }
            }
            candidates.failed.push(route);
        }
        Err(match (candidates.outage.take(), candidates.refusal.take()) {
            (Some(outage), _) => outage,
            (None, refusal) => {
                let refusal =
                    refusal.unwrap_or_else(|| Objection::by_host("No model can take the request."));
                judged.refuse(&asked, refusal).await
            }
        })
    }

    /// The wire on which `body` goes to the route's provider, and whether it must be translated for that.
    fn delivery(&self, route: &Route, asked: &Route, body: &str) -> (ProviderWire, bool) {
        if route.model == asked.model || route.scripted {
            return (route.provider_wire, route.is_translated());
        }
        let wire = self.providers.wire_for_new_model(route);
        let is_translated = route.is_translated()
            || wire != route.provider_wire
            || route.wire.must_be_rewritten(body, &route.model);
        (wire, is_translated)
    }

    /// What the admitted `body` asks for beyond tokens. Policies may have taken the provider's tools out of it.
    fn extras(&self, sent: &Conversation<'_>, body: &str) -> Result<AskedExtras, ExchangeError> {
        if sent.provider_tools.is_empty() {
            return Ok(AskedExtras::of(sent, self.client_wire));
        }
        let admitted = Conversation::read(self.head.uri.path(), body, self.client_wire.format());
        Ok(AskedExtras::of(&admitted.map_err(ExchangeError::bad_request)?.0, self.client_wire))
    }

    /// A cap does not bind the model that it falls back on.
    fn binding_caps(&self, mut caps: Vec<BindingCap>, route: &Route) -> Vec<BindingCap> {
        let reroute =
            |model: &str| self.providers.reroute(Some(route), model, self.client_wire).ok();
        let cheaper = |binding: &BindingCap| reroute(binding.cap.otherwise.as_deref()?);
        caps.retain(|binding| cheaper(binding).as_ref() != Some(route));
        caps
    }
}

fn rejects_the_model(failure: &ExchangeError) -> bool {
    matches!(
        failure,
        ExchangeError::Provider { status: StatusCode::BAD_REQUEST | StatusCode::NOT_FOUND, .. }
    )
}
