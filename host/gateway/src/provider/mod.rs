//! The configured providers, and how a request is sent to one.

mod catalog;
mod choice;
mod client;
mod cloud;
mod events;
mod headers;
mod http;
mod listing;
mod rate_limit;
mod retry;
mod route;
mod script;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use axum::http::request::Parts;
use bytes::Bytes;
use checkrein_config::{Llm, Mistake, Mistakes, Pacing, Provider, Retry};
use checkrein_engine::Store;
use checkrein_model::{Secret, Vault};
use checkrein_wire::{HeaderNeeds, Operation, ProviderKind, Site, Wire};
use futures_util::stream::BoxStream;
use parking_lot::Mutex;

use self::catalog::Catalog;
pub use self::client::{causes, client};
pub(crate) use self::events::{Events, events};
pub use self::headers::secret_from;
use self::http::Endpoint;
use self::listing::ListedModels;
use self::rate_limit::RateLimiter;
pub(crate) use self::rate_limit::Slot;
pub(crate) use self::retry::Retryability;
pub use self::route::{Route, RouteError};
use self::script::Script;
use crate::body::BodyError;
use crate::error::ExchangeError;

/// The body of a provider's reply.
pub(crate) type Chunks = BoxStream<'static, Result<Bytes, BodyError>>;

/// The configured providers, and what is known about their models.
pub struct Providers {
    entries: Vec<Entry>,
    default_model: Option<String>,
    fallback_chain: Vec<String>,
    catalog: Catalog,
    listed_models: ListedModels,
}

struct Entry {
    id: String,
    kind: ProviderKind,
    wires: Vec<Wire>,
    pass_through: Vec<String>,
    is_subscription: bool,
    is_at_usual_address: bool,
    source: Source,
    /// As the configuration has it.
    configured: Pacing,
    /// As it is in force.
    tuning: Mutex<(Retry, Arc<RateLimiter>)>,
    /// The `base_url` and `api_key_env` that the rate limiter counts for. A reload keeps the
    /// limiter only if they are unchanged.
    limiter_account: (Option<String>, Option<String>),
}

enum Source {
    Http(Box<Endpoint>),
    Script(Script),
}

/// A request that has been admitted.
pub(crate) struct Outgoing<'a> {
    pub route: &'a Route,
    pub head: &'a Parts,
    pub body: Bytes,
    pub operation: Operation,
    pub needs: HeaderNeeds<'a>,
    /// Masks the agent's headers.
    pub vault: &'a Vault,
}

impl Providers {
    /// Checks each provider's address and reads its script. Keys are not needed yet.
    pub fn new(llm: &Llm, mistakes: &mut Mistakes) -> Self {
        let entries = llm.providers.iter().map(|provider| Entry {
            id: provider.id.clone(),
            kind: provider.kind,
            wires: Wire::ALL.into_iter().filter(|wire| provider.speaks(*wire)).collect(),
            pass_through: provider.pass_through.clone(),
            is_subscription: provider.subscription,
            is_at_usual_address: provider.base_url.is_none(),
            configured: Pacing { retry: provider.retry, limits: provider.limits },
            tuning: Mutex::new((provider.retry, RateLimiter::new(provider.limits).into())),
            limiter_account: (provider.base_url.clone(), provider.api_key_env.clone()),
            source: match provider.kind {
                ProviderKind::Script => Source::Script(Script::read(provider, mistakes)),
                _ => Source::Http(Endpoint::new(provider, mistakes).into()),
            },
        });
        Self {
            entries: entries.collect(),
            default_model: llm.default_model.clone(),
            fallback_chain: llm.fallback_chain.clone(),
            catalog: Catalog::new(llm),
            listed_models: ListedModels::new(llm),
        }
    }

    /// Carries on from the providers that these replace, wherever the settings are the same.
    pub fn carry_over_from(&mut self, earlier: &Self) {
        self.catalog.carry_over_from(&earlier.catalog);
        for entry in &mut self.entries {
            let Some(earlier) = earlier.entry(&entry.id) else { continue };
            if (entry.kind, &entry.limiter_account, entry.configured.limits)
                == (earlier.kind, &earlier.limiter_account, earlier.configured.limits)
            {
                entry.tuning.get_mut().1 = Arc::clone(&earlier.tuning.lock().1);
            }
            if let (Source::Script(script), Source::Script(earlier)) =
                (&mut entry.source, &earlier.source)
            {
                script.carry_over_from(earlier);
            }
        }
    }

    /// Each provider's id, with its retries and limits as the configuration has them.
    pub fn pacings(&self) -> impl Iterator<Item = (&str, Pacing)> {
        self.entries.iter().map(|entry| (entry.id.as_str(), entry.configured))
    }

    /// Puts other retries and limits in force, from the next request on.
    pub fn apply_pacing(&self, id: &str, Pacing { retry, limits }: Pacing) {
        let Some(mut tuning) = self.entry(id).map(|entry| entry.tuning.lock()) else { return };
        tuning.0 = retry;
        if tuning.1.limits != limits {
            tuning.1 = RateLimiter::new(limits).into();
        }
    }

    /// With `llm.model_catalog.enabled`, brings prices and limits up to date for later routes. It
    /// waits two seconds at most, and a slower download goes on behind. A failure is a warning.
    pub async fn refresh_catalog(&self, cache_folder: Option<&Path>) {
        self.catalog.refresh(cache_folder).await;
    }

    /// Checks that the environment has what the route's provider takes from it, such as its key.
    pub fn check_key(&self, route: &Route) -> Result<(), String> {
        self.endpoint(route).map_or(Ok(()), Endpoint::check)
    }

    pub(crate) fn telemetry_name(&self, id: &str) -> Option<&'static str> {
        self.entry(id)?.kind.telemetry_name()
    }

    fn entry(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.id == id)
    }

    fn endpoint(&self, route: &Route) -> Option<&Endpoint> {
        match &self.entry(&route.provider)?.source {
            Source::Http(endpoint) => Some(endpoint),
            Source::Script(_) => None,
        }
    }

    /// The settings that decide the addresses of the route's provider.
    pub(crate) fn site(&self, route: &Route) -> Option<&Site> {
        Some(&self.endpoint(route)?.site)
    }

    /// Whether the route's model costs more for the region that it is served in.
    pub(crate) fn is_regional(&self, route: &Route) -> bool {
        !route.facts.is_configured
            && self.site(route).is_some_and(|site| site.is_regional(&route.model))
    }

    /// The key and the other secrets that are sent to the route's provider.
    pub(crate) fn secrets(&self, route: &Route) -> Vec<Secret> {
        self.endpoint(route).map(Endpoint::secrets).unwrap_or_default()
    }

    /// The same failure without the secrets that the provider may have echoed.
    pub(crate) fn scrub(
        &self,
        route: &Route,
        head: &Parts,
        failure: ExchangeError,
    ) -> ExchangeError {
        let login = head.extensions.get().map(|crate::Login(token)| token.clone());
        self.secrets(route).iter().chain(&login).fold(failure, ExchangeError::scrubbed)
    }

    /// Waits for a request's turn at its provider.
    pub(crate) async fn slot(
        &self,
        route: &Route,
        store: &Arc<dyn Store>,
    ) -> Result<Slot, ExchangeError> {
        let limiter =
            Arc::clone(&self.entry(&route.provider).ok_or(RouteError::NoProvider)?.tuning.lock().1);
        limiter.slot(&route.provider, Some(store)).await
    }

    /// How long to wait after so many failed attempts, if another is due.
    pub(crate) fn wait_to_retry(
        &self,
        route: &Route,
        failure: &ExchangeError,
        failures: u32,
    ) -> Option<Duration> {
        let (retry, limiter) = &*self.entry(&route.provider)?.tuning.lock();
        retry::wait(retry, limiter, failure, failures)
    }

    /// Sends a request, and returns the body of a successful reply.
    pub(crate) async fn send(&self, request: Outgoing<'_>) -> Result<Chunks, ExchangeError> {
        match &self.entry(&request.route.provider).ok_or(RouteError::NoProvider)?.source {
            Source::Http(endpoint) => endpoint.send(request).await,
            Source::Script(script) => script.play(&request),
        }
    }
}

/// A mistake in one of a provider's settings. A provider that no file declares has no line.
fn mistake(provider: &Provider, key: &str, message: String) -> Mistake {
    match &provider.place {
        Some(place) => place.under(&[key]).mistake(message),
        None => Mistake { file: format!("provider `{}`", provider.id).into(), line: None, message },
    }
}
