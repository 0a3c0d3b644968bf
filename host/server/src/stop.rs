//! The last step of a graceful stop.

use std::time::Duration;

use futures_util::future::join_all;

use crate::Server;

/// The least time that each of the final waits gets, however short the grace period.
const LAST_WRITES: Duration = Duration::from_secs(1);

impl Server {
    /// Once the connections are closed, waits until each model request has been charged and each
    /// withdrawn question recorded. A reply that nobody awaits is read for up to `max_wait` to
    /// learn its cost.
    pub async fn settle(&self, max_wait: Duration) {
        let sessions = self.session_cache.all();
        join_all(
            sessions.iter().map(|gateway_session| gateway_session.drain(max_wait.max(LAST_WRITES))),
        )
        .await;
        let cleared = async {
            while !self.approval_queue.is_idle() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        };
        // The next start ends whatever is left.
        _ = tokio::time::timeout(LAST_WRITES, cleared).await;
        let rest = async { tokio::join!(self.save_key_uses(), crate::export::send_spans(self)) };
        _ = tokio::time::timeout(LAST_WRITES, rest).await;
        _ = tokio::time::timeout(LAST_WRITES, self.store.flush()).await;
    }
}
