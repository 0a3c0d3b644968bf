//! What every request with a token goes through: who bears it, their limits, and where it runs.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use axum::body::HttpBody;
use axum::extract::{MatchedPath, Request};
use axum::http::StatusCode;
use axum::middleware::Next;
use axum::response::Response;
use checkrein_engine::finish_anyway;
use checkrein_gateway::{Gateway, LARGE_BODY};
use futures_util::FutureExt;
use futures_util::future::BoxFuture;

use crate::limits::{Upload, hold_until_sent};
use crate::rest::ApiError;
use crate::{Server, request_log};

/// The routes that decide. Their commit checks the token, so one that was valid before is taken on trust until then.
const DECIDING: [&str; 2] = ["/v1/evaluate", "/v1/sessions/{id}/evaluate"];

/// The routes that may read many large events.
const HEAVY: [&str; 8] = [
    "/v1/report",
    "/v1/report.csv",
    "/v1/audit",
    "/v1/approvals",
    "/v1/approvals/{id}",
    "/v1/approvals/{id}/text",
    "/v1/sessions/{id}/chart",
    "/v1/shadow-report",
];

/// What a caller with no token may send, and for how long they may keep a request open.
const STRANGERS_BYTES: u64 = 16 << 10;
const STRANGERS_TIME: Duration = Duration::from_secs(45);

/// Answers a request to a route that takes no token, and so has no user whose limits it could count against.
pub async fn enter_without_token(request: Request, next: Next) -> Result<Response, ApiError> {
    if request.body().size_hint().upper().is_none_or(|bytes| bytes > STRANGERS_BYTES) {
        let message = "this route takes 16 KiB at most. Send less, with a `Content-Length`.";
        return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message).at("body"));
    }
    let late = |_| {
        ApiError::new(StatusCode::REQUEST_TIMEOUT, "too_slow", "this took too long. Try again.")
    };
    tokio::time::timeout(STRANGERS_TIME, finish_anyway(next.run(request))).await.map_err(late)
}

/// Has `serve` answer a request, which by then has its `Caller` among its extensions. A change is
/// finished even if its caller hangs up.
pub async fn enter<F>(
    server: &Arc<Server>,
    mut request: Request,
    serve: impl FnOnce(Request) -> F,
) -> Result<Response, ApiError>
where
    F: Future<Output = Result<Response, ApiError>> + Send + 'static,
{
    let route = request.extensions().get::<MatchedPath>().map_or("", MatchedPath::as_str);
    let (calls_model, is_safe) =
        (Gateway::calls_models_at(request.uri().path()), request.method().is_safe());
    let is_large = request.body().size_hint().upper().is_none_or(|bytes| bytes > LARGE_BODY as u64);
    // A large model call is not counted as heavy here, since the exchange moves its own work to the
    // user's threads.
    let is_heavy = is_large && !calls_model || is_safe && HEAVY.contains(&route);
    let known = (calls_model || DECIDING.contains(&route))
        .then(|| server.known_bearer(request.headers()))
        .flatten();
    let (trusted, caller) = match known {
        Some((digest, caller)) => (Some(digest), caller),
        None => (None, server.caller(request.headers()).await?),
    };
    request_log::note_caller(&request, &caller);
    caller.key.iter().for_each(|key| server.key_uses.note(key));
    let (open, upload) =
        (server.open_request(&caller)?, Upload::begin(server, &caller, &mut request)?);
    let heavy = is_heavy.then(|| (Arc::clone(&server.engine), caller.user.clone()));
    request.extensions_mut().insert(caller);

    let (serving, kept) = (Box::pin(serve(request)), upload.clone());
    let work: BoxFuture<'static, _> = Box::pin(async move {
        let served = match heavy {
            Some((engine, user)) => engine.run_heavy(&user, serving).await,
            None => serving.await,
        };
        Ok::<_, ApiError>(hold_until_sent(served?, (open, kept)))
    });
    let work = async {
        AssertUnwindSafe(work)
            .catch_unwind()
            .await
            .unwrap_or_else(|_| Err(ApiError::internal("a route panicked")))
    };
    // A model call that its client has left is withdrawn.
    let answer = if is_safe || calls_model { work.await } else { finish_anyway(work).await };

    let status = answer.as_ref().map_or_else(|error| error.status, Response::status);
    if let Some(digest) = trusted.filter(|_| status.is_client_error())
        && server.holder_of(digest).await?.is_none()
    {
        return Err(ApiError::unauthorized());
    }
    upload.and_then(|it| it.take_refusal()).map_or(answer, Err)
}
