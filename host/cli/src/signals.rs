//! The signals that ask a command to end, or a server to reload.

use std::io;

use tokio::signal::unix::{Signal, SignalKind, signal};

/// SIGINT or SIGTERM. Starts listening at once, so that no signal falls between this call and the
/// wait.
pub fn termination() -> io::Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Each SIGHUP from now on.
pub fn hangup() -> io::Result<Signal> {
    signal(SignalKind::hangup())
}

/// SIGINT, SIGTERM or SIGHUP, for a command that ends with its terminal.
pub fn interrupt() -> io::Result<impl Future<Output = ()>> {
    let (termination, mut hangup) = (termination()?, hangup()?);
    Ok(async move {
        tokio::select! {
            () = termination => {}
            _ = hangup.recv() => {}
        }
    })
}
