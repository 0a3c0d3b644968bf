//! The HTTP routes.

mod side;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri};
use axum::response::Response;
use axum::routing::post;
use checkrein_wire::{CALL_ROUTES, CALL_SUMMARIES, Operation, Wire, side_routes};

use crate::body::read_body;
use crate::error::ExchangeError;
use crate::exchange::Exchange;
use crate::gateway::Gateway;
use crate::session::CallerSession;

impl Gateway {
    /// The routes, with a 404 that an agent can read for any other path.
    pub fn router(self: &Arc<Self>) -> Router {
        self.routes().fallback(async |uri: Uri| Self::unknown_route(&uri))
    }

    /// Whether a path is one of [`Self::routes`], for whoever passes requests on to them.
    pub fn serves(path: &str) -> bool {
        (Self::calls_models_at(path) || side::serves(path)) && is_plain(path)
    }

    /// Whether a path is one at which models are called.
    pub fn calls_models_at(path: &str) -> bool {
        Operation::at(path).is_some()
    }

    /// The answer for a path that the gateway does not serve.
    pub fn unknown_route(uri: &Uri) -> Response {
        let served = CALL_SUMMARIES.map(|(path, _)| path).join(", ");
        let message =
            format!("the gateway does not serve `{}`. Post to one of: {served}.", uri.path());
        Self::refusal(uri, StatusCode::NOT_FOUND, "unknown_route", message)
    }

    /// An error in the form of the wire that this address belongs to.
    pub fn refusal(uri: &Uri, status: StatusCode, code: &'static str, message: String) -> Response {
        ExchangeError::new(status, code, message).response(Wire::of_path(uri.path()))
    }

    /// The method, path and summary of each of [`Self::routes`].
    pub fn operations() -> Vec<(&'static str, &'static str, &'static str)> {
        let exchanges = CALL_SUMMARIES.map(|(path, summary)| ("post", path, summary));
        exchanges.into_iter().chain(side_routes::SUMMARIES).collect()
    }

    /// The routes. A request needs the token of an admitted session, unless a layer over them has
    /// put a [`CallerSession`] among its extensions.
    pub fn routes(self: &Arc<Self>) -> Router {
        let routes = CALL_ROUTES
            .into_iter()
            .fold(Router::new(), |routes, path| routes.route(path, post(call)));
        routes.merge(side::routes()).with_state(Arc::clone(self))
    }

    async fn serve(
        &self,
        client_wire: Wire,
        operation: Operation,
        request: Request,
    ) -> Result<Response, ExchangeError> {
        let (head, content) = request.into_parts();
        let gateway_session = self.authenticate(&head)?;
        Wire::check_query(head.uri.path(), head.uri.query()).map_err(ExchangeError::bad_request)?;
        let body = read_body(&head.headers, content).await?;
        let (providers, settings) = self.configured.read().clone();
        let token = head.extensions.get::<CallerSession>().and_then(|it| it.token.clone());
        Ok(Exchange {
            providers,
            settings,
            gateway_session,
            token,
            client_wire,
            operation,
            head,
            body,
        }
        .start()
        .await)
    }
}

async fn call(State(gateway): State<Arc<Gateway>>, request: Request) -> Response {
    let path = request.uri().path();
    match Operation::at(path) {
        Some((wire, operation)) => gateway
            .serve(wire, operation, request)
            .await
            .unwrap_or_else(|failure| failure.response(wire)),
        None if side_routes::is_count(path) => side::count(State(gateway), request).await,
        None => Gateway::unknown_route(request.uri()),
    }
}

/// A path with a model's name that a proxy on the way could read as leading to another route is not served.
fn is_plain(path: &str) -> bool {
    let path = path.to_ascii_lowercase().replace("%2f", "/").replace("%3a", ":");
    !path.contains("..") && path.chars().all(|c| c.is_ascii_alphanumeric() || "/-_.:@".contains(c))
}
