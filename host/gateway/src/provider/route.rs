//! From a model's name to its provider, wire and prices.

use std::fmt;
use std::sync::Arc;

use axum::http::StatusCode;
use checkrein_engine::EventContext;
use checkrein_model::ModelFacts;
use checkrein_wire::{ProviderKind, ProviderWire, Wire, maker};

use super::{Entry, Providers};
use crate::error::ExchangeError;

/// One model at one provider.
#[derive(Clone, Debug)]
pub struct Route {
    /// The provider's id.
    pub provider: String,
    /// The model's name as the provider knows it.
    pub model: String,
    /// The agent's wire.
    pub wire: Wire,
    /// The provider's wire.
    pub provider_wire: ProviderWire,
    /// The model's limits and prices.
    pub facts: ModelFacts,
    /// Whether replies are played from a file.
    pub scripted: bool,
}

impl Route {
    /// A route on which the provider speaks the agent's wire.
    pub fn untranslated(provider: String, model: String, wire: Wire, facts: ModelFacts) -> Self {
        Self {
            provider,
            model,
            wire,
            provider_wire: ProviderWire::Served(wire),
            facts,
            scripted: false,
        }
    }

    /// Whether the provider speaks another wire than the agent.
    pub fn is_translated(&self) -> bool {
        self.provider_wire != ProviderWire::Served(self.wire)
    }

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
    /// The provider speaks none of the agent's wires, and nothing can be translated for it.
    #[error(
        "the provider `{provider}` takes {}, but the agent speaks {}. A login is only for its \
         vendor's own CLI, so choose a provider that has a key.",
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
    /// Finds `PROVIDER/MODEL`. For a bare name, see [`Self::provider_for`]. `wires` are in order of
    /// preference, unless the model needs one.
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
        let can_stay =
            |usual: &Route, entry: &Entry| usual.is_translated() || entry.wires.contains(&wire);
        let preferred =
            usual.and_then(|usual| self.entry(&usual.provider).filter(|it| can_stay(usual, it)));
        self.route_preferring(preferred, model, &[wire])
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

    /// What is known of a model at a provider, or at one of a policy's endpoints.
    pub(crate) fn facts_at(&self, provider: &str, model: &str) -> ModelFacts {
        self.catalog.facts(
            provider,
            self.entry(provider).map(|it| it.kind).unwrap_or_default(),
            model,
        )
    }

    /// The wire for a request that was written for another model than the route's, which may need one of its own.
    pub(crate) fn wire_for_new_model(&self, route: &Route) -> ProviderWire {
        let wires = self
            .entry(&route.provider)
            .filter(|it| !it.is_subscription)
            .map_or(&[][..], |it| &it.wires);
        let needed = wires
            .iter()
            .find(|wire| wire.is_required_by(&route.model) && !route.model.contains('/'));
        needed.map_or(route.provider_wire, |wire| ProviderWire::Served(*wire))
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
            .or_else(|| Some((self.provider_for(preferred, model, wires)?, model)))
            .ok_or(RouteError::NoProvider)?;
        let (wire, provider_wire) =
            entry.wires_for(model, wires).ok_or_else(|| RouteError::WrongWire {
                provider: entry.id.clone(),
                speaks: entry.wires.clone(),
                wanted: wires.to_vec(),
            })?;
        Ok(Route {
            provider: entry.id.clone(),
            model: model.into(),
            wire,
            provider_wire,
            facts: ModelFacts {
                is_covered: entry.is_subscription,
                ..self.catalog.facts(&entry.id, entry.kind, model)
            },
            scripted: entry.kind == ProviderKind::Script,
        })
    }

    /// The provider of a bare name: the preferred one, or else the first that speaks one of `wires`, or else
    /// the model's maker, or else the first of all. One that is known not to have the model is passed over.
    pub(super) fn provider_for<'a>(
        &'a self,
        preferred: Option<&'a Entry>,
        model: &str,
        wires: &[Wire],
    ) -> Option<&'a Entry> {
        let maker = maker(model);
        // A subscription serves only a request that brings a login, so it comes last unless it is preferred.
        let of_kind =
            |wanted| self.entries.iter().filter(move |entry| entry.is_subscription == wanted);
        let all = || preferred.into_iter().chain(of_kind(false)).chain(of_kind(true));
        let able = || all().filter(|entry| entry.wires_for(model, wires).is_some());
        let likely =
            || able().filter(|entry| !maker.is_some_and(|maker| entry.lacks_models_of(maker)));
        let at_maker =
            || likely().find(|entry| maker.is_some_and(|maker| entry.is_seller_of(maker)));
        let speaks = |entry: &&Entry| entry.shared_wire(model, wires).is_some();
        let staying = likely().next().filter(|first| preferred.is_some_and(|it| it.id == first.id));
        match staying {
            Some(entry) if speaks(&entry) => Some(entry),
            Some(entry) => at_maker().or(Some(entry)),
            None => likely().find(speaks).or_else(at_maker).or_else(|| likely().next()),
        }
        .or_else(|| able().find(speaks))
        .or_else(|| able().next())
        .or(self.entries.first())
    }
}

impl Entry {
    fn shared_wire(&self, model: &str, wires: &[Wire]) -> Option<Wire> {
        let needed = wires.iter().filter(|wire| wire.is_required_by(model));
        needed.chain(wires).copied().find(|wire| self.serves(*wire, model))
    }

    fn serves(&self, wire: Wire, model: &str) -> bool {
        self.wires.contains(&wire) && self.kind.serves(wire, model)
    }

    /// The agent's wire and the provider's. A login is never spent on a translated request.
    fn wires_for(&self, model: &str, wires: &[Wire]) -> Option<(Wire, ProviderWire)> {
        if let Some(wire) = self.shared_wire(model, wires) {
            return Some((wire, ProviderWire::Served(wire)));
        }
        let served = Vec::from_iter(Wire::ALL.into_iter().filter(|wire| self.serves(*wire, model)));
        let served = if served.is_empty() { &self.wires } else { &served };
        let own = self.kind.best_wire(served, model, self.is_seller_of("openai"));
        Wire::best_to_translate(wires).zip(own).filter(|_| !self.is_subscription)
    }

    fn lacks_models_of(&self, maker: &str) -> bool {
        self.is_at_usual_address && self.kind.vendor().is_some() && !self.kind.sells(maker)
    }

    /// Any server can be of OpenAI's kind, so its address or its id must say that it is the vendor's.
    fn is_seller_of(&self, maker: &str) -> bool {
        let is_generic = self.kind == ProviderKind::default() && !self.is_at_usual_address;
        self.id == maker || !is_generic && self.kind.sells(maker)
    }
}

impl From<RouteError> for ExchangeError {
    fn from(error: RouteError) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "no_route", error.to_string())
    }
}
