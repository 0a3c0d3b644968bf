//! A connection whose requests the proxy reads: each is judged, given its credential, and sent on to the same host.

use std::convert::Infallible;
use std::io::{self, Cursor};
use std::sync::Arc;

use axum::body::{Body, HttpBody};
use axum::http::header::{
    ACCEPT_ENCODING, CONNECTION, CONTENT_ENCODING, CONTENT_TYPE, HOST, RANGE,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderValue, Method, Request, Version};
use axum::response::{IntoResponse, Response};
use checkrein_config::{Listing, Unlisted};
use checkrein_model::{Destination, OutgoingRequest};
use hyper::client::conn::http1::{self as client, SendRequest};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use percent_encoding::percent_decode_str;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::UnixStream;
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::dial::Addresses;
use super::relay::IDLE_TIMEOUT;
use super::scrub::Scrubber;
use super::upstream::authority;
use super::{Credential, Egress, Refusal, STEP_TIMEOUT, push};

const TLS_HANDSHAKE: u8 = 0x16;
/// The headers that belong to one connection, and those with which a server may take a request for another than the one
/// that was judged.
const DROPPED: [&str; 14] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
    "x-forwarded-host",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
];

struct Inspector {
    egress: Arc<Egress>,
    to: Destination,
    is_tls: bool,
    server: Mutex<Option<SendRequest<Body>>>,
}

/// `first` is what the client has already sent.
pub async fn serve(
    egress: Arc<Egress>,
    to: Destination,
    mut client: UnixStream,
    mut first: Vec<u8>,
) {
    if first.is_empty()
        && !matches!(timeout(IDLE_TIMEOUT, client.read_buf(&mut first)).await, Ok(Ok(1..)))
    {
        return;
    }
    let is_tls = first[0] == TLS_HANDSHAKE;
    let (reader, writer) = client.into_split();
    let client = tokio::io::join(Cursor::new(first).chain(reader), writer);
    let acceptor = egress.authority.as_ref().filter(|_| is_tls).map(|it| it.acceptor(&to.host));
    let inspector = Arc::new(Inspector { egress, to, is_tls, server: Mutex::default() });
    match acceptor {
        None => inspector.serve(client).await,
        Some(acceptor) => {
            match timeout(STEP_TIMEOUT, async { acceptor?.accept(client).await }).await {
                Ok(Ok(client)) => inspector.serve(client).await,
                _ => tracing::warn!(
                    "A program did not accept the proxy's certificate for {}. Have it trust the file in SSL_CERT_FILE.",
                    inspector.to.host
                ),
            }
        }
    }
}

impl Inspector {
    async fn serve(self: Arc<Self>, client: impl AsyncRead + AsyncWrite + Unpin) {
        // With no tunnel, a client may use the connection for another host next.
        let keeps_alive = self.is_tls;
        let answer = service_fn(move |request: Request<hyper::body::Incoming>| {
            let inspector = Arc::clone(&self);
            async move {
                Ok::<_, Infallible>(inspector.pass_on(request.map(Body::new)).await.into_response())
            }
        });
        let mut builder = server::Builder::new();
        builder.timer(TokioTimer::new()).header_read_timeout(IDLE_TIMEOUT).keep_alive(keeps_alive);
        _ = builder.serve_connection(TokioIo::new(client), answer).await;
    }

    fn credentials(&self) -> impl Iterator<Item = &Credential> {
        self.egress.credentials.iter().filter(|it| it.is_for_origin(&self.to, self.is_tls))
    }

    async fn pass_on(&self, request: Request<Body>) -> Result<Response, Refusal> {
        let (mut head, mut body) = request.into_parts();
        let path = self.normalise(&mut head)?;
        let covering = Vec::from_iter(self.credentials().filter(|it| it.covers(&head, &path)));
        // A login may be made of two stand-ins. Otherwise the first entry that covers the request is used.
        let named = Vec::from_iter(covering.iter().copied().filter(|it| it.is_named_in(&head)));
        let used = if named.is_empty() { &covering[..covering.len().min(1)] } else { &named[..] };
        let sends = !is_download(&head, &path, &body);
        self.check_lists(&head, &path, sends, !used.is_empty()).await?;

        let mut refs = Vec::new();
        if sends && push::is_push(&head, &path) {
            (refs, body) = push::read(&head, body, &self.egress.workspace).await?;
        }
        let judged = self.egress.judge.http_request(OutgoingRequest {
            host: self.to.host.clone(),
            port: self.to.port,
            method: head.method.to_string(),
            path,
            has_query: head.uri.query().is_some(),
            sends,
            credential: used.first().map(|it| it.name.clone()),
            refs,
        });
        judged.await.map_err(Refusal::Denied)?;

        used.iter()
            .try_for_each(|it| it.put_into(&mut head))
            .ok_or(Refusal::Unreadable("its credential does not fit into a header"))?;
        if self.credentials().next().is_none() {
            return self.send(Request::from_parts(head, body)).await;
        }
        // A secret could not be found in an answer that is compressed, or comes in parts.
        head.headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        head.headers.remove(RANGE);
        let (mut head, body) = self.send(Request::from_parts(head, body)).await?.into_parts();
        if head.headers.get(CONTENT_ENCODING).is_some_and(|it| it != "identity")
            && !body.is_end_stream()
        {
            return Err(Refusal::Compressed);
        }
        let scrubber = Scrubber::new(self.credentials().map(|it| &it.secret));
        scrubber.scrub_headers(&mut head.headers);
        // They hold the status line's own words.
        head.extensions.clear();
        Ok(Response::from_parts(
            head,
            if body.is_end_stream() { body } else { scrubber.scrub_body(body) },
        ))
    }

    /// Makes the request one for this host alone, and gives its decoded path.
    fn normalise(&self, head: &mut Parts) -> Result<String, Refusal> {
        let path = percent_decode_str(head.uri.path()).decode_utf8_lossy().into_owned();
        let leaves = |part: &str| part.split(';').next() == Some("..");
        if !path.starts_with('/')
            || path.split(['/', '\\']).any(leaves)
            || path.to_ascii_lowercase().contains("%2e")
        {
            return Err(Refusal::Unreadable("its path could lead anywhere. Write it without `..`"));
        }
        if matches!(head.method, Method::CONNECT | Method::TRACE) {
            return Err(Refusal::Unreadable("its method is CONNECT or TRACE"));
        }
        head.uri = head.uri.path_and_query().cloned().ok_or(Refusal::Malformed)?.into();
        head.version = Version::HTTP_11;
        drop_own_headers(&mut head.headers);
        let (host, usual_port) = (authority(&self.to), if self.is_tls { ":443" } else { ":80" });
        let host = HeaderValue::try_from(host.strip_suffix(usual_port).unwrap_or(&host));
        head.headers.insert(HOST, host.map_err(|_| Refusal::Malformed)?);
        Ok(path)
    }

    /// A credential opens its host only for what it covers. Anything else is treated as if it were not there.
    async fn check_lists(
        &self,
        head: &Parts,
        path: &str,
        sends: bool,
        is_covered: bool,
    ) -> Result<(), Refusal> {
        let (settings, host) = (&self.egress.settings, &self.to.host);
        match settings.listing(&self.to) {
            Listing::Downloads if sends => Err(Refusal::NotADownload(host.clone())),
            Listing::None if !is_covered && settings.unlisted == Unlisted::Deny => {
                Err(Refusal::Uncovered(format!("{} {host}{path}", head.method)))
            }
            Listing::None if !is_covered => self
                .egress
                .judge
                .connect(Destination { listed: false, ..self.to.clone() })
                .await
                .map_err(Refusal::Denied),
            _ => Ok(()),
        }
    }

    /// No redirect is followed. The client may follow one, with a request that is judged by itself.
    async fn send(&self, request: Request<Body>) -> Result<Response, Refusal> {
        let mut server = self.server.lock().await;
        let mut sender = match server.take() {
            Some(mut sender) => match sender.ready().await {
                Ok(()) => sender,
                Err(_) => self.connect().await?,
            },
            None => self.connect().await?,
        };
        let mut response =
            sender.send_request(request).await.map_err(io::Error::other)?.map(Body::new);
        *server = Some(sender);
        drop_own_headers(response.headers_mut());
        Ok(response)
    }

    async fn connect(&self) -> Result<SendRequest<Body>, Refusal> {
        let addresses =
            if self.credentials().next().is_some() { Addresses::Any } else { Addresses::Checked };
        let stream = self.egress.dial(&self.to, self.is_tls, addresses).await?;
        Ok(match self.egress.authority.as_ref().filter(|_| self.is_tls) {
            Some(authority) => {
                let secured = timeout(STEP_TIMEOUT, authority.connect(&self.to.host, stream)).await;
                handshake(secured.map_err(io::Error::from)??).await?
            }
            None => handshake(stream).await?,
        })
    }
}

async fn handshake(
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
) -> io::Result<SendRequest<Body>> {
    let (sender, connection) =
        client::handshake(TokioIo::new(stream)).await.map_err(io::Error::other)?;
    tokio::spawn(connection);
    Ok(sender)
}

fn drop_own_headers(headers: &mut HeaderMap) {
    let named = headers
        .get_all(CONNECTION)
        .iter()
        .filter_map(|it| it.to_str().ok())
        .flat_map(|it| it.split(','));
    for name in Vec::from_iter(named.map(str::trim).chain(DROPPED).map(String::from)) {
        headers.remove(name);
    }
}

/// Git fetches with a POST, which says which commits it wants.
fn is_download(head: &Parts, path: &str, body: &Body) -> bool {
    match head.method {
        Method::GET | Method::HEAD => body.is_end_stream(),
        Method::POST => {
            path.ends_with("/git-upload-pack")
                && head.uri.query().is_none()
                && head
                    .headers
                    .get(CONTENT_TYPE)
                    .is_some_and(|it| it == "application/x-git-upload-pack-request")
        }
        _ => false,
    }
}
