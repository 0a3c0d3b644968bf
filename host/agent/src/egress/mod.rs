//! The egress proxy: a sandbox's only way to any host but the gateway.
//!
//! A name can itself carry data to whoever serves its domain, so it is looked up only once the
//! connection has been allowed. The addresses that are then checked are the ones connected to,
//! unless the connection goes through another proxy.

mod address;
mod relay;
mod request;
#[cfg(test)]
mod tests;
mod upstream;

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use checkrein_config::{NetworkSettings, Unlisted};
use checkrein_model::{Destination, Objection};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream, lookup_host};
use tokio::time::{sleep, timeout};

use self::request::Request;
use self::upstream::Upstream;
use crate::{Judged, RunError};

/// Further connections are not accepted until one of these has closed.
const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 32 << 10;
const MAX_ADDRESSES: usize = 8;
/// The time allowed for each of these: reading a request's head, a lookup, and connecting to one address.
const STEP_TIMEOUT: Duration = Duration::from_secs(15);
/// Behind a proxy, a lookup often gets no answer, and every connection would wait for it.
const PROXIED_LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);
/// How long to let descriptors free up after a failed accept.
const BACK_OFF: Duration = Duration::from_millis(50);

/// Why a client does not get its connection.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("This is a proxy. Send `CONNECT host:port`, or a request for a whole http:// URL.")]
    Malformed,
    #[error("A request's head may have 32 KiB and take 15 seconds.")]
    Overlong,
    #[error("Denied by Checkrein: {} port {} is not in `agent.sandbox.network.allow`.", .0.host, .0.port)]
    Unlisted(Destination),
    #[error(
        "Denied by Checkrein: {0} has no public address, and none that is in `agent.sandbox.network.private`."
    )]
    Private(String),
    #[error("{0}")]
    Denied(Objection),
    #[error("Denied by Checkrein: the connection could not be judged.")]
    Unjudged,
    #[error("The host cannot be reached: {0}.")]
    Unreachable(#[from] io::Error),
    #[error("The proxy that Checkrein was given in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY {0}.")]
    Upstream(String),
}

impl Refusal {
    fn response(&self) -> String {
        let status = match self {
            Self::Malformed | Self::Overlong => "400 Bad Request",
            Self::Unreachable(_) | Self::Upstream(_) => "502 Bad Gateway",
            _ => "403 Forbidden",
        };
        let text = format!("{self}\n");
        format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {}\r\nConnection: close\r\n\r\n{text}",
            text.len()
        )
    }
}

/// The proxy of one run.
pub struct Egress<'a, J> {
    pub settings: &'a NetworkSettings,
    /// The proxies that connections go on through.
    pub proxies: Matcher,
    /// Raises the `network` event.
    pub judge: J,
}

impl<J, F> Egress<'_, J>
where
    J: Fn(Destination) -> F,
    F: Future<Output = Result<Judged<()>, RunError>>,
{
    /// Serves until it is dropped, which also closes every connection.
    pub async fn serve(&self, listener: &UnixListener) -> Infallible {
        let mut open = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = listener.accept(), if open.len() < MAX_CONNECTIONS => match accepted {
                    Ok((client, _)) => open.push(self.serve_client(client)),
                    Err(_) => sleep(BACK_OFF).await,
                },
                Some(()) = open.next() => {}
            }
        }
    }

    async fn serve_client(&self, mut client: UnixStream) {
        let mut received = Vec::new();
        let head = timeout(STEP_TIMEOUT, read_head(&mut client, &mut received)).await;
        let opened = match head.unwrap_or(Err(Refusal::Overlong)) {
            Ok(request) => tokio::select! {
                server = self.open(&request.to, request.head.is_none()) => server.map(|server| (request, server)),
                // Dropping the judgement withdraws its question.
                () = until_hang_up(&mut client, &mut received) => return,
            },
            Err(refusal) => Err(refusal),
        };
        match opened {
            Ok((Request { head, length, .. }, server)) => {
                if head.is_none() && client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.is_err() {
                    return;
                }
                let first = [&head.unwrap_or_default(), &received[length..]].concat();
                relay::relay(client, server, &first).await;
            }
            Err(refusal) => {
                // The policies' own denials are in the audit trail.
                if matches!(
                    refusal,
                    Refusal::Unlisted(_) | Refusal::Private(_) | Refusal::Upstream(_)
                ) {
                    tracing::warn!("{refusal}");
                }
                _ = timeout(STEP_TIMEOUT, client.write_all(refusal.response().as_bytes())).await;
            }
        }
    }

    async fn open(&self, to: &Destination, is_tunnel: bool) -> Result<TcpStream, Refusal> {
        // Nobody is asked about a connection that would be refused anyway.
        let listed = self.settings.lists(to);
        if self.settings.unlisted == Unlisted::Deny && !listed {
            return Err(Refusal::Unlisted(to.clone()));
        }
        let judged = (self.judge)(Destination { listed, ..to.clone() });
        let admission = judged.await.map_err(|_| Refusal::Unjudged)?;
        admission.map_err(Refusal::Denied)?;
        match Upstream::of(&self.proxies, to, is_tunnel) {
            Some(upstream) => self.connect_through(&upstream, to).await,
            None => self.connect(to).await,
        }
    }

    /// The proxy picks the address, so all must pass. A name that is not found here is left to it.
    async fn connect_through(
        &self,
        upstream: &Upstream,
        to: &Destination,
    ) -> Result<TcpStream, Refusal> {
        let found = timeout(PROXIED_LOOKUP_TIMEOUT, lookup_host((to.host.as_str(), to.port))).await;
        let found = Vec::from_iter(found.into_iter().flatten().flatten());
        if !found.iter().all(|it| may_reach(self.settings, *it)) {
            return Err(Refusal::Private(to.host.clone()));
        }
        if found.iter().any(|it| it.ip().to_canonical().is_loopback()) {
            return self.connect(to).await;
        }
        let late = |_| Refusal::Upstream("did not answer in 15 seconds".into());
        timeout(STEP_TIMEOUT, upstream.tunnel(to)).await.map_err(late)?
    }

    async fn connect(&self, to: &Destination) -> Result<TcpStream, Refusal> {
        let found = timeout(STEP_TIMEOUT, lookup_host((to.host.as_str(), to.port))).await;
        let found = found.map_err(io::Error::from)??;
        let mut refusal = Refusal::Private(to.host.clone());
        for address in found.filter(|it| may_reach(self.settings, *it)).take(MAX_ADDRESSES) {
            let attempt = timeout(STEP_TIMEOUT, TcpStream::connect(address)).await;
            match attempt.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(server) => return Ok(server.set_nodelay(true).map(|()| server)?),
                Err(error) => refusal = error.into(),
            }
        }
        Err(refusal)
    }
}

fn may_reach(settings: &NetworkSettings, address: SocketAddr) -> bool {
    let plain = SocketAddr::new(address.ip().to_canonical(), address.port());
    address::is_public(plain.ip()) || settings.lists_address(plain)
}

async fn read_head(client: &mut UnixStream, received: &mut Vec<u8>) -> Result<Request, Refusal> {
    while received.len() < MAX_HEAD_BYTES {
        if !read_more(client, received).await {
            return Err(Refusal::Malformed);
        }
        if let Some(request) = Request::parse(received)? {
            return Ok(request);
        }
    }
    Err(Refusal::Overlong)
}

/// Returns once the client has gone. What it sends meanwhile is kept, while there is room.
async fn until_hang_up(client: &mut UnixStream, received: &mut Vec<u8>) {
    while received.len() < MAX_HEAD_BYTES {
        if !read_more(client, received).await {
            return;
        }
    }
    std::future::pending().await
}

/// Says whether the client is still there. Cancel-safe.
async fn read_more(client: &mut UnixStream, received: &mut Vec<u8>) -> bool {
    let room = MAX_HEAD_BYTES - received.len();
    client.take(room as u64).read_buf(received).await.is_ok_and(|length| length > 0)
}
