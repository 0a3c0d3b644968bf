//! The egress proxy: a sandbox's only way to any host but the gateway.
//!
//! Most connections are judged and then tunnelled. Those to a host with a credential, or one that is open only for
//! downloads, end here, and each of their requests is read and judged (`inspect`).

mod address;
mod ancestry;
mod authority;
mod credential;
mod dial;
mod inspect;
mod push;
mod refusal;
mod relay;
mod request;
mod scrub;
#[cfg(test)]
mod tests;
mod upstream;

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::{Listing, NetworkSettings, Unlisted};
use checkrein_model::Destination;
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper_util::client::proxy::matcher::Matcher;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixListener, UnixStream};
use tokio::time::{sleep, timeout};

pub use self::authority::RunAuthority;
pub use self::credential::{Credential, host_and_port};
use self::dial::Addresses;
use self::refusal::Refusal;
use self::request::Request;
use crate::governor::OutsideJudge;
pub use scrub::MIN_SECRET_BYTES;

/// Further connections are not accepted until one of these has closed.
const MAX_CONNECTIONS: usize = 128;
const MAX_HEAD_BYTES: usize = 32 << 10;
/// The time allowed for each of these: reading a request's head, a lookup, connecting to one address, and a handshake.
const STEP_TIMEOUT: Duration = Duration::from_secs(15);
/// How long to let descriptors free up after a failed accept.
const BACK_OFF: Duration = Duration::from_millis(50);
const TUNNEL_IS_OPEN: &[u8] = b"HTTP/1.1 200 OK\r\n\r\n";

/// The proxy of one sandbox.
pub struct Egress {
    pub settings: NetworkSettings,
    /// The proxies that connections go on through.
    pub proxies: Matcher,
    pub judge: Arc<dyn OutsideJudge>,
    pub credentials: Arc<[Credential]>,
    /// There is one if any host's requests are read.
    pub authority: Option<Arc<RunAuthority>>,
    /// Where the commits of a push are looked for, besides the push itself.
    pub workspace: PathBuf,
}

impl Egress {
    /// Serves until it is dropped, which also closes every connection.
    pub async fn serve(self: Arc<Self>, listener: &UnixListener) -> Infallible {
        let mut open = FuturesUnordered::new();
        loop {
            tokio::select! {
                accepted = listener.accept(), if open.len() < MAX_CONNECTIONS => match accepted {
                    Ok((client, _)) => open.push(Arc::clone(&self).serve_client(client)),
                    Err(_) => sleep(BACK_OFF).await,
                },
                Some(()) = open.next() => {}
            }
        }
    }

    async fn serve_client(self: Arc<Self>, mut client: UnixStream) {
        let mut received = Vec::new();
        let head = timeout(STEP_TIMEOUT, read_head(&mut client, &mut received)).await;
        let opened = match head.unwrap_or(Err(Refusal::Overlong)) {
            Ok(request) => tokio::select! {
                server = self.open(&request) => server.map(|server| (request, server)),
                // Dropping the judgement withdraws its question.
                () = until_hang_up(&mut client, &mut received) => return,
            },
            Err(refusal) => Err(refusal),
        };
        let (Request { to, head, length }, server) = match opened {
            Ok(opened) => opened,
            Err(refusal) => {
                return drop(
                    timeout(STEP_TIMEOUT, client.write_all(refusal.written().as_bytes())).await,
                );
            }
        };
        if head.is_none() && client.write_all(TUNNEL_IS_OPEN).await.is_err() {
            return;
        }
        let first = [&head.unwrap_or_default(), &received[length..]].concat();
        match server {
            Some(server) => relay::relay(client, server, &first).await,
            None => Box::pin(inspect::serve(self, to, client, first)).await,
        }
    }

    /// Judges a connection, and makes it unless its requests are to be read.
    async fn open(&self, Request { to, head, .. }: &Request) -> Result<Option<TcpStream>, Refusal> {
        // Nobody is asked about a connection that would be refused anyway.
        let listed = self.settings.lists(to);
        if self.settings.unlisted == Unlisted::Deny && !listed {
            return Err(Refusal::Unlisted(to.clone()));
        }
        if self.settings.spares_question(to) {
            return Err(Refusal::AgentsOwn(to.host.clone()));
        }
        // A name is not looked up before it is allowed, but an address shows at once that a yes would not help.
        let address = to.host.parse().map(|ip| std::net::SocketAddr::new(ip, to.port));
        let is_private = address.is_ok_and(|it| !dial::may_reach(&self.settings, it));
        if self.settings.unlisted == Unlisted::Ask && !listed && is_private {
            return Err(Refusal::Private(to.host.clone()));
        }
        self.judge.connect(Destination { listed, ..to.clone() }).await.map_err(Refusal::Denied)?;
        if self.settings.listing(to) == Listing::Downloads
            || self.credentials.iter().any(|it| it.is_for_host(to))
        {
            return Ok(None);
        }
        self.dial(to, head.is_none(), Addresses::Checked).await.map(Some)
    }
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
