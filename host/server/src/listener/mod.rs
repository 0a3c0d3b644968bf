//! Accepting connections, and stopping gracefully.

mod threads;
mod tls;

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use checkrein_config::{CommandError, ServerSettings};
use futures_util::future::LocalBoxFuture;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use rustix::process::{Resource, getrlimit};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_rustls::TlsAcceptor;

use self::threads::Threads;
use crate::{Server, routes};

/// The pause after a failed `accept`. It fails when the process is out of file descriptors, and
/// trying again at once would not help.
const ACCEPT_PAUSE: Duration = Duration::from_millis(250);

/// However crowded the server is, a connection has this long to begin its first request.
const FIRST_REQUEST: Duration = Duration::from_millis(250);

/// A bound socket, with its certificate if it has one.
pub struct Listener {
    socket: TcpListener,
    tls: Option<watch::Receiver<TlsAcceptor>>,
}

impl Listener {
    /// `address` is HOST:PORT, or a port on loopback.
    pub async fn bind(address: &str, settings: &ServerSettings) -> Result<Self, CommandError> {
        let tls = match settings.tls.clone() {
            Some(files) => Some(tls::follow(files).await.map_err(CommandError::Usage)?),
            None => None,
        };
        let socket = TcpListener::bind(with_host(address)).await.map_err(|error| {
            CommandError::usage(format!(
                "cannot listen on {address}: {error}. Give another HOST:PORT with --listen."
            ))
        })?;
        Ok(Self { socket, tls })
    }

    /// Serves until `stop` comes, and returns when all that was under way is settled.
    ///
    /// The future is boxed so that it is compiled here, for speed, and not in its caller's crate, for size.
    pub fn serve<'a>(
        self,
        server: &'a Arc<Server>,
        stop: LocalBoxFuture<'a, ()>,
    ) -> LocalBoxFuture<'a, Result<(), CommandError>> {
        Box::pin(self.accept_until(server, stop))
    }

    async fn accept_until(
        self,
        server: &Arc<Server>,
        mut stop: LocalBoxFuture<'_, ()>,
    ) -> Result<(), CommandError> {
        let (router, mut connections) = (routes::router(server), JoinSet::new());
        let (threads, crowded) = (Threads::start()?, Arc::new(Notify::new()));
        // The rest of the descriptors are for providers and the store.
        let crowded_at = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX) / 2;

        loop {
            tokio::select! {
                biased;
                () = &mut stop => break,
                Some(_) = connections.join_next() => {}
                accepted = self.socket.accept() => match accepted {
                    Ok((socket, _)) => {
                        let tls = self.tls.as_ref().map(|tls| tls.borrow().clone());
                        if connections.len() as u64 >= crowded_at {
                            crowded.notify_waiters();
                        }
                        let (server, router, crowded) = (Arc::clone(server), router.clone(), Arc::clone(&crowded));
                        let (socket, thread) = (socket.into_std(), threads.least_busy());
                        let handle = thread.handle().clone();
                        let serving = async move {
                            let _counted = thread;
                            match socket.and_then(TcpStream::from_std) {
                                Ok(socket) => serve_socket(server, router, socket, tls, crowded).await,
                                Err(error) => tracing::warn!("a connection could not be taken: {error}"),
                            }
                        };
                        connections.spawn_on(serving, &handle);
                    }
                    Err(error) => {
                        tracing::warn!("a connection could not be accepted: {error}");
                        crowded.notify_waiters();
                        sleep(ACCEPT_PAUSE).await;
                    }
                },
            }
        }
        drop(self);
        wind_down(server, connections).await;
        Ok(())
    }

    /// The URL at which it listens. It logs a warning if that is plain HTTP beyond loopback.
    pub fn url(&self) -> Result<String, CommandError> {
        let address = self.socket.local_addr()?;
        if self.tls.is_none() && !address.ip().to_canonical().is_loopback() {
            tracing::warn!(
                "tokens and prompts will cross the network unencrypted. Set `server.tls`, or put a \
                 proxy with TLS in front."
            );
        }
        let scheme = if self.tls.is_some() { "https" } else { "http" };
        Ok(format!("{scheme}://{address}"))
    }
}

/// Puts a bare port on loopback, so that only an address that names a host can reach beyond it.
fn with_host(address: &str) -> String {
    let port = address.strip_prefix(':').unwrap_or(address).parse::<u16>();
    port.map_or_else(|_| address.into(), |port| format!("127.0.0.1:{port}"))
}

async fn wind_down(server: &Server, mut connections: JoinSet<()>) {
    let grace_seconds = server.settings().stop_grace_seconds;
    tracing::info!(grace_seconds, "stopping; a second signal exits at once");
    let end = Instant::now() + Duration::from_secs_f64(grace_seconds);
    server.begin_stop();
    let finished = async { while connections.join_next().await.is_some() {} };
    if timeout_at(end, finished).await.is_err() {
        tracing::warn!(connections = connections.len(), "cutting off what has not finished");
        connections.shutdown().await;
    }
    server.settle(end.saturating_duration_since(Instant::now())).await;
    tracing::info!("stopped");
}

async fn serve_socket(
    server: Arc<Server>,
    router: Router,
    socket: TcpStream,
    tls: Option<TlsAcceptor>,
    crowded: Arc<Notify>,
) {
    _ = socket.set_nodelay(true);
    let max_wait = Duration::from_secs_f64(server.settings().header_timeout_seconds);
    let Some(tls) = tls else {
        return serve_http(&server, router, socket, max_wait, &crowded).await;
    };
    let handshake = tokio::select! {
        handshake = timeout(max_wait, tls.accept(socket)) => handshake,
        () = server.stopping() => return,
    };
    match handshake.unwrap_or_else(|late| Err(late.into())) {
        Ok(socket) => serve_http(&server, router, socket, max_wait, &crowded).await,
        Err(error) => tracing::debug!("a TLS handshake failed: {error}"),
    }
}

async fn serve_http(
    server: &Server,
    router: Router,
    socket: impl AsyncRead + AsyncWrite + Unpin,
    max_wait: Duration,
    crowded: &Notify,
) {
    let opened = Instant::now();
    let makes_room = async {
        crowded.notified().await;
        while opened.elapsed() < FIRST_REQUEST {
            crowded.notified().await;
        }
    };
    // An idle connection is then closed, and a busy one when its request ends.
    let is_unwanted = async {
        tokio::select! {
            () = server.stopping() => {}
            () = makes_room => {}
        }
    };
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(max_wait)
        .serve_connection(TokioIo::new(socket), TowerToHyperService::new(router));
    let mut connection = pin!(connection);
    // A connection that fails concerns only its client.
    tokio::select! {
        biased;
        _ = &mut connection => {}
        () = is_unwanted => {
            connection.as_mut().graceful_shutdown();
            _ = connection.await;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_with_no_host_is_on_loopback() {
        let given = ["80", ":0", "[::1]:80", "example.org:80", "65536"];
        let meant = ["127.0.0.1:80", "127.0.0.1:0", "[::1]:80", "example.org:80", "65536"];
        assert_eq!(given.map(with_host), meant);
    }
}
