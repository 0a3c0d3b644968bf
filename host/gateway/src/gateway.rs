//! The gateway, and who may use it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::http::StatusCode;
use axum::http::request::Parts;
use checkrein_config::GatewaySettings;
use checkrein_engine::{Catalog, Session};
use checkrein_model::Digest;
use parking_lot::RwLock;

use crate::CallerSession;
use crate::caller::offered_tokens;
use crate::error::ExchangeError;
use crate::{GatewaySession, Providers, Route};

/// Serves model requests for the sessions that it has admitted.
pub struct Gateway {
    pub(crate) configured: RwLock<(Arc<Providers>, GatewaySettings)>,
    /// By the digest of the token, so that the time a look-up takes says nothing about any token.
    gateway_sessions: RwLock<HashMap<Digest, Arc<GatewaySession>>>,
}

impl Gateway {
    /// A gateway with no sessions yet.
    pub fn new(providers: impl Into<Arc<Providers>>, settings: GatewaySettings) -> Arc<Self> {
        let configured = RwLock::new((providers.into(), settings));
        Arc::new(Self { configured, gateway_sessions: RwLock::default() })
    }

    /// Takes effect from the next request. Those under way end as they began.
    pub fn reconfigure(&self, providers: Arc<Providers>, settings: GatewaySettings) {
        *self.configured.write() = (providers, settings);
    }

    /// The providers in force.
    pub fn providers(&self) -> Arc<Providers> {
        Arc::clone(&self.configured.read().0)
    }

    /// Gives a session a token. Bare model names in its requests go to `route`'s provider, if that
    /// speaks their wire.
    pub fn admit(&self, session: Arc<Session>, route: Route) -> Arc<GatewaySession> {
        let gateway_session = Arc::new(GatewaySession::new(session, Some(route)));
        self.gateway_sessions
            .write()
            .insert(Digest::of(gateway_session.token().expose()), Arc::clone(&gateway_session));
        gateway_session
    }

    /// The catalog as policies see it outside an exchange.
    pub fn catalog(&self) -> Catalog {
        self.providers().catalog_for(None)
    }

    pub(crate) fn authenticate(&self, head: &Parts) -> Result<Arc<GatewaySession>, ExchangeError> {
        let admitted = |token| self.gateway_sessions.read().get(&Digest::of(token)).cloned();
        let given =
            head.extensions.get::<CallerSession>().map(|it| Arc::clone(&it.gateway_session));
        given.or_else(|| offered_tokens(&head.headers).find_map(admitted)).ok_or_else(|| {
            ExchangeError::new(
                StatusCode::UNAUTHORIZED,
                "invalid_token",
                "the request has no valid session token. Send it as `Authorization: Bearer TOKEN` \
                 or as `x-api-key`.",
            )
        })
    }
}
