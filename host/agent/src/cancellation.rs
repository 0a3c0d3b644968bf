//! Ending a run from outside.

use tokio::sync::watch;

use crate::outcome::{Halt, Outcome};

/// Tells whatever is running that it must end, and why. Work waits on this instead of being
/// dropped, so that every process is gone before the run returns.
#[derive(Default)]
pub struct Ending(watch::Sender<Option<(Outcome, String)>>);

impl Ending {
    pub fn come(&self, outcome: Outcome, reason: String) {
        self.0.send_replace(Some((outcome, reason)));
    }

    pub fn has_come(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub fn cause(&self) -> Option<(Outcome, String)> {
        self.0.borrow().clone()
    }

    /// For work that starts no process, and so can be dropped.
    pub async fn unless_cut<T>(&self, work: impl Future<Output = T>) -> Result<T, Halt> {
        tokio::select! {
            done = work => Ok(done),
            () = self.wait() => Err(Halt::Cut),
        }
    }

    pub async fn wait(&self) {
        _ = self.0.subscribe().wait_for(Option::is_some).await;
    }
}
