//! Ending a run from outside.

use tokio::sync::watch;

use crate::outcome::{EarlyEnd, RunOutcome};

/// Tells whatever is running that it must end, and why. Work waits on this instead of being
/// dropped, so that every process is gone before the run returns.
#[derive(Default)]
pub struct Cancellation(watch::Sender<Option<(RunOutcome, String)>>);

impl Cancellation {
    pub fn cancel(&self, outcome: RunOutcome, reason: String) {
        self.0.send_replace(Some((outcome, reason)));
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub fn cause(&self) -> Option<(RunOutcome, String)> {
        self.0.borrow().clone()
    }

    /// Runs `work`, and drops it on cancellation. It is only for work that starts no process, and so
    /// can be dropped.
    pub async fn unless_cancelled<T>(&self, work: impl Future<Output = T>) -> Result<T, EarlyEnd> {
        tokio::select! {
            done = work => Ok(done),
            () = self.wait() => Err(EarlyEnd::Cancelled),
        }
    }

    pub async fn wait(&self) {
        _ = self.0.subscribe().wait_for(Option::is_some).await;
    }
}
