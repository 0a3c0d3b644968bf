//! A service on loopback that keeps what is posted to it, and can be made to fail.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::http::{HeaderMap, StatusCode, Uri};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::harness::eventually;
use super::loopback::serve;

#[derive(Default)]
struct Shared {
    taken: Mutex<Vec<(Uri, HeaderMap, Bytes)>>,
    is_failing: AtomicBool,
    refused: AtomicUsize,
}

pub struct Receiver {
    pub url: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

impl Receiver {
    pub fn start() -> Self {
        let shared = Arc::new(Shared::default());
        let own = Arc::clone(&shared);
        let take = async move |uri: Uri, headers: HeaderMap, body: Bytes| {
            if own.is_failing.load(Ordering::SeqCst) {
                own.refused.fetch_add(1, Ordering::SeqCst);
                return StatusCode::SERVICE_UNAVAILABLE;
            }
            own.taken.lock().unwrap().push((uri, headers, body));
            StatusCode::OK
        };
        let (url, runtime) = serve(Router::new().fallback(take));
        Self { url, shared, _runtime: runtime }
    }

    pub fn set_failing(&self, is_failing: bool) {
        self.shared.is_failing.store(is_failing, Ordering::SeqCst);
    }

    pub fn wait_for_a_refusal(&self) {
        eventually(|| (self.shared.refused.load(Ordering::SeqCst) > 0).then_some(()));
    }

    /// What it has taken at a path.
    pub fn taken(&self, path: &str) -> Vec<(HeaderMap, Bytes)> {
        let all = self.shared.taken.lock().unwrap().clone();
        all.into_iter().filter(|it| it.0.path() == path).map(|it| (it.1, it.2)).collect()
    }

    /// Waits until it has taken this many JSON messages at its root.
    pub fn messages(&self, count: usize) -> Vec<Value> {
        let taken = eventually(|| Some(self.taken("/")).filter(|it| it.len() >= count));
        taken.iter().map(|(_, body)| serde_json::from_slice(body).unwrap()).collect()
    }
}
