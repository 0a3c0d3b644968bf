//! Checkpoints around each call: before the reply that releases it reaches the agent, and before the request with
//! its result reaches the gateway.

use std::io;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::Request;
use axum::http::header::{CONTENT_ENCODING, CONTENT_LENGTH};
use axum::http::{HeaderValue, StatusCode};
use axum::response::Response;
use checkrein_gateway::{ANNOUNCE_HEADER, Gateway, ReleasedCall};
use futures_util::{StreamExt, stream};
use tower::ServiceExt;

use super::FileGuard;
use crate::RunError;
use crate::request_body::whole_body;

impl FileGuard {
    /// The governor's gateway, with the checkpoints in front of it.
    pub fn gateway(&self) -> Router {
        let (guard, gateway) = (self.clone(), self.governor.gateway());
        Router::new().fallback(move |request| guard.clone().pass_on(gateway.clone(), request))
    }

    async fn pass_on(self, gateway: Router, mut request: Request) -> Response {
        request.headers_mut().remove(ANNOUNCE_HEADER);
        if !Gateway::calls_models_at(request.uri().path()) || self.tracker.lock().await.is_none() {
            let Ok(response) = gateway.oneshot(request).await;
            return response;
        }
        let (mut head, body) = request.into_parts();
        let body = match whole_body(&head.uri, body).await {
            Ok(body) => body,
            Err(refusal) => return refusal,
        };
        // On a task of its own, since an agent that tires of waiting must not withdraw a question, or leave a revert half made.
        let readable = (!head.headers.contains_key(CONTENT_ENCODING)).then(|| body.clone());
        let settled = tokio::spawn(self.clone().before_request(readable)).await;
        if let Err(error) = settled.unwrap_or_else(|panic| Err(io::Error::other(panic).into())) {
            return Gateway::refusal(
                &head.uri,
                StatusCode::BAD_REQUEST,
                "checkpoint_failed",
                format!("{error}."),
            );
        }
        head.headers.insert(ANNOUNCE_HEADER, HeaderValue::from_static("1"));
        let Ok(mut response) = gateway.oneshot(Request::from_parts(head, Body::from(body))).await;
        response.headers_mut().remove(CONTENT_LENGTH);
        response.map(|body| self.without_announcement(body))
    }

    /// A call has ended once a request names it. One that cannot be read may name any.
    async fn before_request(self, body: Option<Bytes>) -> Result<(), RunError> {
        let Some(tracker) = &mut *self.tracker.lock().await else { return Ok(()) };
        let names = |call: &ReleasedCall| {
            body.as_ref()
                .is_none_or(|body| memchr::memmem::rfind(body, call.id.as_bytes()).is_some())
        };
        tracker.end_calls(self.governor.session().as_str(), names)?;
        tracker.judge(&*self.governor).await
    }

    /// Passes a reply on in whole lines. If the checkpoint fails, it breaks off before the calls.
    fn without_announcement(self, body: Body) -> Body {
        let reading = Some((self, body.into_data_stream(), Vec::new()));
        Body::from_stream(stream::try_unfold(reading, |reading| async move {
            let Some((guard, mut chunks, mut rest)) = reading else {
                return Ok::<_, io::Error>(None);
            };
            let Some(chunk) = chunks.next().await.transpose().map_err(io::Error::other)? else {
                guard
                    .tracker
                    .try_lock()
                    .into_iter()
                    .for_each(|mut slot| slot.iter_mut().for_each(|it| it.note_reply()));
                return Ok(Some((rest, None)));
            };
            let (lines, unfinished) =
                chunk.split_at(memchr::memrchr(b'\n', &chunk).map_or(0, |at| at + 1));
            let mut passed = Vec::with_capacity(lines.len());
            if !lines.is_empty() {
                rest.extend_from_slice(lines);
                for line in std::mem::take(&mut rest).split_inclusive(|byte| *byte == b'\n') {
                    match ReleasedCall::announced_in(line) {
                        Some(calls) => {
                            guard.before_calls(calls?).await.map_err(io::Error::other)?
                        }
                        None => passed.extend_from_slice(line),
                    }
                }
            }
            rest.extend_from_slice(unfinished);
            Ok(Some((passed, Some((guard, chunks, rest)))))
        }))
    }

    async fn before_calls(&self, calls: Vec<ReleasedCall>) -> Result<(), RunError> {
        let mut slot = self.tracker.lock().await;
        slot.as_mut().map_or(Ok(()), |it| it.begin_calls(self.governor.session().as_str(), calls))
    }
}
