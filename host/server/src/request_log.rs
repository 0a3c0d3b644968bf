//! The log's line, and the count, for each request and each denial.
//!
//! A line names the route and not the address, since a caller may put anything in a path or a query.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use axum::extract::{MatchedPath, Request, State};
use axum::middleware::Next;
use axum::response::Response;
use checkrein_model::Decision;
use checkrein_store::AuditRecord;

use crate::Server;
use crate::accounts::Caller;
use crate::metrics::OTHER;
use crate::rest::as_json;

const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/// The customary status for a request whose client left before the answer.
const HUNG_UP: u16 = 499;

/// Whose request it is, once that is known.
#[derive(Clone, Default)]
struct User(Arc<OnceLock<String>>);

/// A request under way. It is reported when it is dropped, however that comes about.
struct LoggedRequest {
    server: Arc<Server>,
    method: &'static str,
    route: Option<MatchedPath>,
    user: User,
    started: Instant,
    status: u16,
}

/// The outermost layer, which also gives every refusal one form.
pub async fn observe(
    State(server): State<Arc<Server>>,
    mut request: Request,
    next: Next,
) -> Response {
    let mut logged = LoggedRequest {
        server,
        method: METHODS
            .into_iter()
            .find(|known| request.method().as_str() == *known)
            .unwrap_or(OTHER),
        route: request.extensions().get().cloned(),
        user: User::default(),
        started: Instant::now(),
        status: HUNG_UP,
    };
    request.extensions_mut().insert(logged.user.clone());
    let response = as_json(next.run(request).await).await;
    logged.status = response.status().as_u16();
    response
}

pub fn note_caller(request: &Request, caller: &Caller) {
    if let Some(User(user)) = request.extensions().get() {
        _ = user.set(caller.user.clone());
    }
}

impl Drop for LoggedRequest {
    fn drop(&mut self) {
        let (route, took) =
            (self.route.as_ref().map_or(OTHER, MatchedPath::as_str), self.started.elapsed());
        self.server.metrics.served(self.method, route, self.status, took);
        let (user, ms) = (self.user.0.get().map(String::as_str), took.as_micros() as f64 / 1000.0);
        tracing::info!(method = self.method, route, status = self.status, ms, user, "request");
    }
}

/// The reason is left to the audit trail, since it may quote the event.
pub fn log_denial(record: &AuditRecord) {
    if record.decision == Decision::Deny {
        let AuditRecord { session, user, phase, policy, digest, .. } = record;
        tracing::info!(session, user, phase = phase.name(), policy, digest, "denied");
    }
}
