//! The HTTP routes.

mod side;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use axum::routing::post;
use checkrein_wire::Wire;

use crate::error::ExchangeError;
use crate::exchange::Exchange;
use crate::gateway::{CallerSession, Gateway, read_body};

impl Gateway {
    /// The routes, with a 404 that an agent can read for any other path.
    pub fn router(self: &Arc<Self>) -> Router {
        self.routes().fallback(async |uri: Uri| Self::unknown_route(&uri))
    }

    /// Whether a path is one of [`Self::routes`], for whoever passes requests on to them.
    pub fn serves(path: &str) -> bool {
        Self::calls_models_at(path) || side::serves(path)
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
        ExchangeError::new(status, code, message).response(Wire::of_path(uri.path()))
    }

    /// The method, path and summary of each of [`Self::routes`].
    pub fn operations() -> Vec<(&'static str, &'static str, &'static str)> {
        let exchanges =
            Wire::ALL.map(|wire| ("post", wire.path(), "Call a model under the policies"));
        exchanges.into_iter().chain(side::OPERATIONS).collect()
    }

    /// The routes. A request needs the token of an admitted session, unless a layer over them has
    /// put a [`CallerSession`] among its extensions.
    pub fn routes(self: &Arc<Self>) -> Router {
        let routes = Wire::ALL.into_iter().fold(Router::new(), |routes, wire| {
            let handler = move |State(gateway): State<Arc<Self>>, request: Request| async move {
                gateway.serve(wire, request).await.unwrap_or_else(|failure| failure.response(wire))
            };
            routes.route(wire.path(), post(handler))
        });
        routes.merge(side::routes()).with_state(Arc::clone(self))
    }

    async fn serve(&self, wire: Wire, request: Request) -> Result<Response, ExchangeError> {
        let (head, content) = request.into_parts();
        let gateway_session = self.authenticate(&head)?;
        let body = read_body(&head.headers, content).await?;
        let (providers, settings) = self.configured.read().clone();
        let token = head.extensions.get::<CallerSession>().and_then(|it| it.token.clone());
        Ok(Exchange { providers, settings, gateway_session, token, client_wire: wire, head, body }
            .start()
            .await)
    }
}
