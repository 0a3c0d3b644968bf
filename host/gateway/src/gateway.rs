//! The gateway, and who may use it.

use std::collections::HashMap;
use std::sync::Arc;

use axum::body::Body;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use checkrein_config::GatewaySettings;
use checkrein_engine::{Catalog, Session};
use checkrein_model::Digest;
use futures_util::TryStreamExt;
use parking_lot::RwLock;

use crate::body::BodyError;
use crate::compression::Coding;
use crate::error::ExchangeError;
use crate::{GatewaySession, Providers, Route, body};

/// Who a request is from, as a layer over the routes has found.
#[derive(Clone)]
pub struct CallerSession {
    /// Its session.
    pub gateway_session: Arc<GatewaySession>,
    /// The id of its token, which must still be valid when its decisions are committed.
    pub token: Option<String>,
}

/// The header for a Checkrein key or token, in a request whose `Authorization` holds the user's own login.
pub const KEY_HEADER: &str = "x-checkrein-key";

/// The user's own login to a vendor, as an extension of one request. Only that request can spend it, and only at a
/// provider that is a `subscription`.
#[derive(Clone)]
pub struct Login(pub checkrein_model::Secret);

impl Login {
    /// The login that a request brings beside its Checkrein key.
    pub fn beside_key(headers: &HeaderMap) -> Option<Self> {
        let key = headers.get(KEY_HEADER)?;
        bearer(headers)
            .filter(|token| key != token)
            .map(|token| Self(checkrein_model::Secret::new(token)))
    }
}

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

/// The tokens in a request. Some clients send two headers, with a placeholder in one.
pub fn offered_tokens(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    let [first, second] = checkrein_wire::KEY_HEADERS.map(header);
    let offered = header(KEY_HEADER)
        .map_or_else(|| [bearer(headers), first, second], |key| [Some(key), None, None]);
    offered.into_iter().flatten()
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

pub(crate) async fn read_body(headers: &HeaderMap, content: Body) -> Result<String, ExchangeError> {
    let chunks = content.into_data_stream().map_err(|e| BodyError::Broken(e.to_string()));
    let reading = async {
        let (stated, coding) = (body::stated_length(headers)?, Coding::of(headers)?);
        let bytes = body::read_bytes(chunks, stated).await?;
        body::text(match coding {
            Some(coding) => coding.expand(bytes).await?,
            None => bytes,
        })
    };
    reading.await.map_err(|error| match error {
        BodyError::TooLarge => ExchangeError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the request cannot be judged: {error}. Shorten the conversation."),
        ),
        BodyError::ExpandsTooFar => ExchangeError::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the request cannot be judged: {error}. Send it uncompressed."),
        ),
        BodyError::UnknownCoding => ExchangeError::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "unknown_encoding",
            format!("the request cannot be judged: {error}. Use one of those, or none."),
        ),
        _ => ExchangeError::bad_request(error),
    })
}

/// The headers in which many agents name their own sessions. A pack can name another.
pub const USUAL_SESSION_HEADERS: [&str; 4] =
    ["x-session-id", "session-id", "session_id", "x-session-affinity"];

/// Whether a request has one of these headers, with a value that begins so.
pub fn has_any(headers: &HeaderMap, wanted: &[(String, String)]) -> bool {
    wanted.iter().any(|(name, start)| {
        headers.get(name).is_some_and(|value| value.as_bytes().starts_with(start.as_bytes()))
    })
}
