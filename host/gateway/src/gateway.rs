//! The HTTP routes, and who may use them.

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::Response;
use axum::routing::post;
use checkrein_config::GatewaySettings;
use checkrein_engine::{Catalog, Session};
use checkrein_model::{Digest, Wire};
use futures_util::TryStreamExt;
use parking_lot::RwLock;

use crate::body::BodyError;
use crate::exchange::Exchange;
use crate::failure::Failure;
use crate::{Providers, Route, Tenant, body, inquiry};

/// Who a request is from, as a layer over the routes has found.
#[derive(Clone)]
pub struct Admission {
    /// Its session.
    pub tenant: Arc<Tenant>,
    /// The id of its token, which must still be valid when its judgements are committed.
    pub token: Option<String>,
}

/// Serves model requests for the sessions that it has admitted.
pub struct Gateway {
    configured: RwLock<(Arc<Providers>, GatewaySettings)>,
    /// By the digest of the token, so that the time a look-up takes says nothing about any token.
    tenants: RwLock<HashMap<Digest, Arc<Tenant>>>,
}

impl Gateway {
    /// A gateway with no sessions yet.
    pub fn new(providers: impl Into<Arc<Providers>>, settings: GatewaySettings) -> Arc<Self> {
        let configured = RwLock::new((providers.into(), settings));
        Arc::new(Self { configured, tenants: RwLock::default() })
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
    pub fn admit(&self, session: Arc<Session>, route: Route) -> Arc<Tenant> {
        let tenant = Arc::new(Tenant::new(session, Some(route)));
        self.tenants.write().insert(Digest::of(tenant.token().expose()), Arc::clone(&tenant));
        tenant
    }

    /// The routes, with a 404 that an agent can read for any other path.
    pub fn router(self: &Arc<Self>) -> Router {
        self.routes().fallback(async |uri: Uri| Self::unknown_route(&uri))
    }

    /// Whether a path is one of [`Self::routes`], for whoever passes requests on to them.
    pub fn serves(path: &str) -> bool {
        Self::calls_models_at(path) || inquiry::serves(path)
    }

    /// Whether a path is one at which models are called.
    pub fn calls_models_at(path: &str) -> bool {
        Wire::ALL.map(Wire::path).contains(&path)
    }

    /// The answer for a path that the gateway does not serve.
    pub fn unknown_route(uri: &Uri) -> Response {
        let served = Wire::ALL.map(Wire::path).join(" or ");
        let message = format!("the gateway does not serve `{}`. Post to {served}.", uri.path());
        Self::refusal(uri, StatusCode::NOT_FOUND, "unknown_route", message)
    }

    /// An error in the form of the wire that this address belongs to.
    pub fn refusal(uri: &Uri, status: StatusCode, code: &'static str, message: String) -> Response {
        let wire = Wire::ALL.into_iter().find(|wire| uri.path().starts_with(wire.path()));
        Failure::new(status, code, message).response(wire.unwrap_or(Wire::Chat))
    }

    /// The catalog as policies see it outside an exchange.
    pub fn catalog(&self) -> Catalog {
        self.providers().catalog_for(None)
    }

    /// The method, path and summary of each of [`Self::routes`].
    pub fn operations() -> Vec<(&'static str, &'static str, &'static str)> {
        let exchanges =
            Wire::ALL.map(|wire| ("post", wire.path(), "Call a model under the policies"));
        exchanges.into_iter().chain(inquiry::OPERATIONS).collect()
    }

    /// The routes. A request needs the token of an admitted session, unless a layer over them has
    /// put an [`Admission`] among its extensions.
    pub fn routes(self: &Arc<Self>) -> Router {
        let routes = Wire::ALL.into_iter().fold(Router::new(), |routes, wire| {
            let handler = move |State(gateway): State<Arc<Self>>, request: Request| async move {
                gateway.serve(wire, request).await.unwrap_or_else(|failure| failure.response(wire))
            };
            routes.route(wire.path(), post(handler))
        });
        routes.merge(inquiry::routes()).with_state(Arc::clone(self))
    }

    async fn serve(&self, wire: Wire, request: Request) -> Result<Response, Failure> {
        let (head, content) = request.into_parts();
        let tenant = self.authenticate(&head)?;
        let body = read_body(&head.headers, content).await?;
        let (providers, settings) = self.configured.read().clone();
        let token = head.extensions.get::<Admission>().and_then(|it| it.token.clone());
        Ok(Exchange { providers, settings, tenant, token, wire, head, body }.start().await)
    }

    pub(crate) fn authenticate(&self, head: &Parts) -> Result<Arc<Tenant>, Failure> {
        let admitted = |token| self.tenants.read().get(&Digest::of(token)).cloned();
        let given = head.extensions.get::<Admission>().map(|it| Arc::clone(&it.tenant));
        given.or_else(|| offered_tokens(&head.headers).find_map(admitted)).ok_or_else(|| {
            Failure::new(
                StatusCode::UNAUTHORIZED,
                "invalid_token",
                "the request has no valid session token. Send it as `Authorization: Bearer TOKEN` \
                 or as `x-api-key`.",
            )
        })
    }
}

/// The tokens in a request. Some clients send both headers, with a placeholder in one.
pub fn offered_tokens(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let header = |name: &str| headers.get(name)?.to_str().ok();
    let bearer = header(AUTHORIZATION.as_str())
        .and_then(|value| value.split_once(' '))
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token);
    bearer.into_iter().chain(header("x-api-key")).map(str::trim)
}

pub(crate) async fn read_body(headers: &HeaderMap, content: Body) -> Result<String, Failure> {
    let chunks = content.into_data_stream().map_err(|e| BodyError::Broken(e.to_string()));
    let reading = async {
        let stated = body::stated_length(headers)?;
        body::read_expecting(chunks, stated).await
    };
    reading.await.map_err(|error| match error {
        BodyError::TooLarge => Failure::new(
            StatusCode::PAYLOAD_TOO_LARGE,
            "request_too_large",
            format!("the request cannot be judged: {error}. Shorten the conversation."),
        ),
        _ => Failure::bad_request(error),
    })
}
