//! The signals that ask a command to end.

use std::io;

use tokio::signal::unix::{SignalKind, signal};

/// Starts listening at once, so that no signal falls between this call and the wait.
pub fn interrupt() -> io::Result<impl Future<Output = ()>> {
    let [interrupt, terminate, hangup] =
        [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()].map(signal);
    let (mut interrupt, mut terminate, mut hangup) = (interrupt?, terminate?, hangup?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            _ = hangup.recv() => {}
        }
    })
}
