//! A relay over Streamable HTTP.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::Request;
use axum::http::header::ORIGIN;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use checkrein_model::{http_url, is_loopback};
use parking_lot::Mutex;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionId, SessionManager, StreamableHttpServerConfig, StreamableHttpService,
};
use serde_json::json;

use crate::handler::Handler;
use crate::{MAX_MESSAGE_BYTES, Relay};

/// Clients seldom end their sessions, so past this many the least recently used is ended.
const MAX_SESSIONS: usize = 32;
const SESSION_HEADER: &str = "mcp-session-id";

/// Serves one relay to any number of clients. Whoever routes to it has checked who they are.
pub struct Endpoint {
    relay: Arc<Relay>,
    service: StreamableHttpService<Handler, LocalSessionManager>,
    sessions: Arc<LocalSessionManager>,
    /// The least recently used first.
    used: Mutex<VecDeque<SessionId>>,
}

impl Endpoint {
    /// Its clients' sessions end when it is dropped.
    pub fn new(relay: Arc<Relay>) -> Self {
        let mut sessions = LocalSessionManager::default();
        // A person may leave an agent open overnight.
        sessions.session_config.keep_alive = Some(Duration::from_secs(86_400));
        sessions.session_config.init_timeout = None;
        let mut config = StreamableHttpServerConfig::default();
        // Every request has a token, so a page that has rebound a name gains nothing.
        config.allowed_hosts.clear();
        config.max_request_body_bytes = MAX_MESSAGE_BYTES;
        let (sessions, own) = (Arc::new(sessions), Arc::clone(&relay));
        let service = StreamableHttpService::new(
            move || Ok(Handler::new(Arc::clone(&own))),
            Arc::clone(&sessions),
            config,
        );
        Self { relay, service, sessions, used: Mutex::default() }
    }

    /// Its relay.
    pub fn relay(&self) -> &Arc<Relay> {
        &self.relay
    }

    /// An error in the form that a client shows.
    pub fn refusal(status: StatusCode, message: &str) -> Response {
        (status, Json(json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": message}}))).into_response()
    }

    /// Answers one request.
    pub async fn serve(&self, request: Request) -> Response {
        let is_local = |origin: &str| http_url(origin).is_some_and(|url| is_loopback(&url));
        if request.headers().get(ORIGIN).is_some_and(|origin| !origin.to_str().is_ok_and(is_local))
        {
            return Self::refusal(
                StatusCode::FORBIDDEN,
                "web pages cannot use this server. Send the request with no `Origin`.",
            );
        }
        let named = request.headers().get(SESSION_HEADER).cloned();
        let ends = request.method() == Method::DELETE;
        let response = self.service.handle(request).await;
        let id = response
            .headers()
            .get(SESSION_HEADER)
            .or(named.as_ref())
            .filter(|_| response.status().is_success());
        if let Some(oldest) = id.and_then(|id| self.note_use(id.to_str().ok()?.into(), ends)) {
            _ = self.sessions.close_session(&oldest).await;
        }
        response.map(Body::new)
    }

    /// Gives the session to end, if there are too many.
    fn note_use(&self, id: SessionId, has_ended: bool) -> Option<SessionId> {
        let mut used = self.used.lock();
        used.retain(|known| *known != id);
        used.extend((!has_ended).then_some(id));
        if used.len() > MAX_SESSIONS { used.pop_front() } else { None }
    }
}

impl Drop for Endpoint {
    fn drop(&mut self) {
        self.service.config.cancellation_token.cancel();
        let (sessions, ids) = (Arc::clone(&self.sessions), std::mem::take(self.used.get_mut()));
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            runtime.spawn(async move {
                for id in ids {
                    _ = sessions.close_session(&id).await;
                }
            });
        }
    }
}
