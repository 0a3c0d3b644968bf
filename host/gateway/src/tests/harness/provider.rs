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
use serde_json::Value;
use tokio::sync::mpsc;

#[derive(Clone)]
pub struct Received {
    pub uri: Uri,
    pub headers: HeaderMap,
    pub body: String,
}

type DefaultReply = Box<dyn Fn(&Value) -> String + Send>;

pub struct Provider {
    pub origin: String,
    replies: Arc<Mutex<VecDeque<Response>>>,
    received: Arc<Mutex<Vec<Received>>>,
    default_reply: Arc<Mutex<Option<DefaultReply>>>,
}

impl Provider {
    pub async fn start() -> Self {
        let replies = Arc::<Mutex<VecDeque<Response>>>::default();
        let received = Arc::<Mutex<Vec<Received>>>::default();
        let default_reply = Arc::<Mutex<Option<DefaultReply>>>::default();
        let (queue, log, usual) =
            (Arc::clone(&replies), Arc::clone(&received), Arc::clone(&default_reply));
        let handler = move |uri, headers, body: String| async move {
            let usual =
                usual.lock().as_ref().map(|reply| reply(&serde_json::from_str(&body).unwrap()));
            log.lock().push(Received { uri, headers, body });
            let reply = queue.lock().pop_front().or(usual.map(String::into_response));
            reply.unwrap_or(StatusCode::IM_A_TEAPOT.into_response())
        };
        Self {
            origin: super::serve(Router::new().fallback(handler)).await,
            replies,
            received,
            default_reply,
        }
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

    /// Sets the reply that is given whenever none is queued.
    pub fn always(&self, reply: impl Fn(&Value) -> String + Send + 'static) {
        *self.default_reply.lock() = Some(Box::new(reply));
    }

    pub fn bodies(&self) -> Vec<Value> {
        self.received
            .lock()
            .iter()
            .map(|request| serde_json::from_str(&request.body).unwrap())
            .collect()
    }

    pub fn requests(&self) -> usize {
        self.received.lock().len()
    }

    pub fn last(&self) -> Received {
        self.received.lock().last().unwrap().clone()
    }
}
