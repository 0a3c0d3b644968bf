//! A provider that answers as it is told, and records what it was sent.

use std::collections::VecDeque;
use std::convert::Infallible;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::stream;
use parking_lot::Mutex;
use tokio::sync::mpsc;

#[derive(Clone)]
pub struct Received {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

pub struct Provider {
    pub origin: String,
    replies: Arc<Mutex<VecDeque<Response>>>,
    received: Arc<Mutex<Vec<Received>>>,
}

impl Provider {
    pub async fn start() -> Self {
        let replies = Arc::<Mutex<VecDeque<Response>>>::default();
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let (queue, log) = (Arc::clone(&replies), Arc::clone(&received));
        let handler = move |uri, headers, body| async move {
            log.lock().push(Received { uri, headers, body });
            queue.lock().pop_front().unwrap_or(StatusCode::IM_A_TEAPOT.into_response())
        };
        Self { origin: super::serve(Router::new().fallback(handler)).await, replies, received }
    }

    pub fn responds(&self, response: impl IntoResponse) {
        self.replies.lock().push_back(response.into_response());
    }

    pub fn answers(&self, status: u16, body: impl Into<Body>) {
        self.responds((StatusCode::from_u16(status).unwrap(), body.into()));
    }

    /// Answers with the chunks that the test sends, until it drops the sender.
    pub fn streams(&self) -> mpsc::UnboundedSender<Bytes> {
        let (sender, receiver) = mpsc::unbounded_channel();
        let chunks = stream::unfold(receiver, |mut receiver| async move {
            Some((Ok::<Bytes, Infallible>(receiver.recv().await?), receiver))
        });
        self.answers(200, Body::from_stream(chunks));
        sender
    }

    pub fn requests(&self) -> usize {
        self.received.lock().len()
    }

    pub fn last(&self) -> Received {
        self.received.lock().last().unwrap().clone()
    }
}
