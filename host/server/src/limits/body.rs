//! The memory and the time that a request's body may take.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::Response;
use checkrein_config::ServerLimits;
use checkrein_gateway::BODY_LIMIT;
use checkrein_model::Claim;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use tokio::time::{Instant, timeout_at};

use super::too_many;
use crate::Server;
use crate::accounts::Caller;
use crate::rest::ApiError;

/// A body of up to this size is accepted however much other users are sending.
const ALWAYS_TAKEN: usize = 4 << 20;
/// After the time that headers may take, a body must go on arriving at least this fast.
const MIN_BYTES_PER_SECOND: f64 = 16_384.0;

/// One body's part of its user's memory and of the server's, until the last clone is dropped.
#[derive(Clone)]
pub struct Upload(Arc<Mutex<Claims>>);

struct Claims {
    user: Claim,
    total: Claim,
    limits: ServerLimits,
    refusal: Option<ApiError>,
}

impl Claims {
    fn grow_to(&mut self, bytes: usize) -> Result<(), ApiError> {
        let ServerLimits { user_body_mb, total_body_mb, .. } = self.limits;
        if bytes > (user_body_mb as usize) << 20 {
            let message = format!(
                "the body is larger than {user_body_mb} MiB. Send less, or have an admin raise `server.limits.user_body_mb`."
            );
            return Err(ApiError::new(StatusCode::PAYLOAD_TOO_LARGE, "too_large", message));
        }
        let more = bytes.saturating_sub(self.user.amount());
        if !self.user.grow(more, (user_body_mb as usize) << 20) {
            let what = format!(
                "this user's requests under way would pass {user_body_mb} MiB together. Wait for one to end"
            );
            return Err(too_many(what, "user_body_mb"));
        }
        if !self.total.grow(
            more,
            if bytes <= ALWAYS_TAKEN { usize::MAX } else { (total_body_mb as usize) << 20 },
        ) {
            let what = format!(
                "all requests under way would pass {total_body_mb} MiB together. Try again"
            );
            return Err(too_many(what, "total_body_mb"));
        }
        Ok(())
    }
}

impl Upload {
    /// Claims the length that a body states, and has the rest claimed as it arrives. One that states more
    /// than any route takes is left to its route to refuse.
    pub fn begin(
        server: &Server,
        caller: &Caller,
        request: &mut Request,
    ) -> Result<Option<Self>, ApiError> {
        let stated = usize::try_from(request.body().size_hint().lower()).unwrap_or(usize::MAX);
        if request.body().is_end_stream() || stated > BODY_LIMIT {
            return Ok(None);
        }
        let settings = server.settings();
        let (user, total) =
            (server.limits.of(&caller.user).body_bytes.claim(), server.limits.body_bytes.claim());
        let mut claims = Claims { user, total, limits: settings.limits, refusal: None };
        claims.grow_to(stated)?;
        let upload = Self(Arc::new(claims.into()));
        let max_wait = Duration::from_secs_f64(settings.header_timeout_seconds);
        *request.body_mut() = upload.clone().watch(std::mem::take(request.body_mut()), max_wait);
        Ok(Some(upload))
    }

    /// Why the body was cut off, if it was.
    pub fn take_refusal(&self) -> Option<ApiError> {
        self.0.lock().refusal.take()
    }

    fn watch(self, body: Body, max_wait: Duration) -> Body {
        let started = Instant::now();
        let start = (self, body.into_data_stream(), 0);
        Body::from_stream(stream::try_unfold(
            start,
            move |(upload, mut chunks, before)| async move {
                let earned = Duration::from_secs_f64(before as f64 / MIN_BYTES_PER_SECOND);
                let next =
                    timeout_at(Instant::now().min(started + earned) + max_wait, chunks.next())
                        .await;
                let refusal = match next {
                    Ok(None) => return Ok(None),
                    Ok(Some(chunk)) => {
                        let chunk = chunk?;
                        let (bytes, claims) = (before + chunk.len(), Arc::clone(&upload.0));
                        let claimed = claims.lock().grow_to(bytes);
                        match claimed {
                            Ok(()) => return Ok(Some((chunk, (upload, chunks, bytes)))),
                            Err(refusal) => refusal,
                        }
                    }
                    Err(_) => {
                        let message =
                            format!("the body stalled after {before} bytes. Send it again.");
                        ApiError::new(StatusCode::REQUEST_TIMEOUT, "body_stalled", message)
                    }
                };
                upload.0.lock().refusal = Some(refusal);
                Err(axum::Error::new("the body was cut off"))
            },
        ))
    }
}

/// Keeps `held` until the last byte of a streamed response has been sent.
pub fn hold_until_sent(response: Response, held: impl Send + 'static) -> Response {
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    response.map(|body| {
        Body::from_stream(body.into_data_stream().map(move |chunk| {
            let _held = &held;
            chunk
        }))
    })
}
