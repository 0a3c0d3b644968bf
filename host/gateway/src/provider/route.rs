//! From a model's name to its provider, wire and prices.

use std::fmt;
use std::sync::Arc;

use axum::http::StatusCode;
use checkrein_engine::EventContext;
use checkrein_model::ModelFacts;
use checkrein_wire::{ProviderKind, Wire};

use super::{Entry, Providers};
use crate::error::ExchangeError;

/// One model at one provider.
#[derive(Clone, Debug)]
pub struct Route {
    /// The provider's id.
    pub provider: String,
    /// The model's name as the provider knows it.
    pub model: String,
    /// The provider's wire.
    pub wire: Wire,
    /// The model's limits and prices.
    pub facts: ModelFacts,
    /// Whether replies are played from a file.
    pub scripted: bool,
}

impl Route {
    /// What policies are told about an event of a run on this route. They can look up no other model.
    pub(crate) fn event_context(&self) -> EventContext {
        let Self { model, facts, .. } = self.clone();
        let catalog = move |name: &str| if name == model { facts } else { ModelFacts::default() };
        EventContext { catalog: Some(Arc::new(catalog)), ..EventContext::for_model(&self.model) }
    }
}

/// Two routes are the same if they lead to the same model.
impl PartialEq for Route {
    fn eq(&self, other: &Self) -> bool {
        (&self.provider, &self.model) == (&other.provider, &other.model)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.provider, self.model)
    }
}

/// Why a model cannot be reached.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RouteError {
    /// None is configured.
    #[error("no provider is configured. Add one under `llm.providers`.")]
    NoProvider,
    /// The provider speaks none of the agent's wires.
    #[error(
        "the provider `{provider}` speaks {}, but the agent speaks {}, and the gateway does not \
         translate. Choose another agent, or a provider that speaks its wire.",
        either(speaks),
        either(wanted)
    )]
    WrongWire {
        /// The provider that the model names, or else the first.
        provider: String,
        /// Its wires.
        speaks: Vec<Wire>,
        /// The agent's wires.
        wanted: Vec<Wire>,
    },
}

fn either(wires: &[Wire]) -> String {
    let names: Vec<String> = wires.iter().map(Wire::to_string).collect();
    if names.is_empty() { "no wire that the gateway serves".into() } else { names.join(" or ") }
}

impl Providers {
    /// Finds `PROVIDER/MODEL`. A name with no provider's id before it goes to the first provider
    /// that speaks one of `wires`, which are in order of preference unless the model needs one.
    pub fn route(&self, model: &str, wires: &[Wire]) -> Result<Route, RouteError> {
        self.route_preferring(None, model, wires)
    }

    /// Like [`Self::route`], but a bare name stays with `usual`'s provider if it can.
    pub(crate) fn reroute(
        &self,
        usual: Option<&Route>,
        model: &str,
        wire: Wire,
    ) -> Result<Route, RouteError> {
        // A model's own name may begin with another provider's id, as at OpenRouter.
        if let Some(usual) = usual.filter(|usual| model == usual.model && wire == usual.wire) {
            return self.route(&usual.to_string(), &[wire]);
        }
        self.route_preferring(usual.and_then(|usual| self.entry(&usual.provider)), model, &[wire])
    }

    /// Like [`Self::reroute`], for a request that brings its user's own login.
    pub(crate) fn route_with_login(&self, model: &str, wire: Wire) -> Result<Route, RouteError> {
        let subscription =
            self.entries.iter().find(|entry| entry.is_subscription && entry.wires.contains(&wire));
        self.route_preferring(subscription, model, &[wire])
    }

    /// The models of `llm.fallback_chain` that can take a request in this wire.
    pub(crate) fn fallbacks(&self, wire: Wire) -> impl Iterator<Item = Route> {
        self.fallback_chain.iter().filter_map(move |model| self.route(model, &[wire]).ok())
    }

    /// What policies are told about a request on `route`.
    pub(crate) fn event_context(self: &Arc<Self>, route: &Route) -> EventContext {
        let catalog = Some(self.catalog_for(Some(route.clone())));
        EventContext { catalog, ..EventContext::for_model(&route.model) }
    }

    /// The catalog as policies see it: for a request on `usual`, or else on any wire.
    pub fn catalog_for(self: &Arc<Self>, usual: Option<Route>) -> checkrein_engine::Catalog {
        let providers = Arc::clone(self);
        Arc::new(move |model| {
            let route = match &usual {
                Some(usual) => providers.reroute(Some(usual), model, usual.wire),
                None => providers.route(model, &Wire::ALL),
            };
            route.map(|route| route.facts).unwrap_or_else(|_| providers.unrouted_facts(model))
        })
    }

    /// What is known of a model at one of a policy's endpoints.
    pub(crate) fn facts_at_endpoint(&self, endpoint: &str, model: &str) -> ModelFacts {
        self.catalog.facts(endpoint, checkrein_wire::ProviderKind::default(), model)
    }

    /// The first of these names that the route's provider is not configured to pass through.
    pub(crate) fn first_refused<'n>(
        &self,
        route: &Route,
        unknown: &'n [String],
    ) -> Option<&'n String> {
        let passed = self.entry(&route.provider).map_or(&[][..], |entry| &entry.pass_through);
        unknown.iter().find(|name| !passed.contains(name))
    }

    /// With no provider at all, as in `eval`, the table still knows a model's name.
    fn unrouted_facts(&self, model: &str) -> ModelFacts {
        if self.entries.is_empty() {
            self.catalog.facts("", ProviderKind::default(), model)
        } else {
            ModelFacts::default()
        }
    }

    pub(super) fn route_preferring(
        &self,
        preferred: Option<&Entry>,
        model: &str,
        wires: &[Wire],
    ) -> Result<Route, RouteError> {
        let named = model.split_once('/').and_then(|(id, bare)| Some((self.entry(id)?, bare)));
        let (entry, model) = named
            .or_else(|| Some((self.first_speaking(preferred, wires)?, model)))
            .ok_or(RouteError::NoProvider)?;
        let needed = wires.iter().copied().filter(|wire| wire.is_required_by(model));
        let wire = entry
            .shared_wire(&needed.chain(wires.iter().copied()).collect::<Vec<_>>())
            .ok_or_else(|| RouteError::WrongWire {
                provider: entry.id.clone(),
                speaks: entry.wires.clone(),
                wanted: wires.to_vec(),
            })?;
        Ok(Route {
            provider: entry.id.clone(),
            model: model.into(),
            wire,
            facts: ModelFacts {
                is_covered: entry.is_subscription,
                ..self.catalog.facts(&entry.id, entry.kind, model)
            },
            scripted: entry.kind == ProviderKind::Script,
        })
    }

    /// The first provider that speaks one of `wires`, or else the first of all.
    pub(super) fn first_speaking<'a>(
        &'a self,
        preferred: Option<&'a Entry>,
        wires: &[Wire],
    ) -> Option<&'a Entry> {
        // A subscription serves only a request that brings a login, so it comes last unless it is preferred.
        let of_kind =
            |wanted| self.entries.iter().filter(move |entry| entry.is_subscription == wanted);
        let mut entries = preferred.into_iter().chain(of_kind(false)).chain(of_kind(true));
        entries.find(|entry| entry.shared_wire(wires).is_some()).or(self.entries.first())
    }
}

impl Entry {
    fn shared_wire(&self, wires: &[Wire]) -> Option<Wire> {
        wires.iter().copied().find(|wire| self.wires.contains(wire))
    }
}

impl From<RouteError> for ExchangeError {
    fn from(error: RouteError) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "no_route", error.to_string())
    }
}
