//! Reads what a client asks of the proxy.

use checkrein_model::Destination;
use url::{Position, Url};

use super::Refusal;

const MAX_HEADERS: usize = 128;
/// The headers that are not passed on, because they are meant for the proxy or it writes them itself.
const DROPPED: [&str; 5] =
    ["connection", "host", "keep-alive", "proxy-authorization", "proxy-connection"];

pub struct Request {
    pub to: Destination,
    /// The head to send on, unless this is a tunnel.
    pub head: Option<Vec<u8>>,
    /// How many bytes the client's head took.
    pub length: usize,
}

impl Request {
    /// Gives none while the head is incomplete.
    pub fn parse(bytes: &[u8]) -> Result<Option<Self>, Refusal> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let status = request.parse(bytes).map_err(|_| Refusal::Malformed)?;
        let (httparse::Status::Complete(length), Some(method), Some(target)) =
            (status, request.method, request.path)
        else {
            return Ok(None);
        };
        if method == "CONNECT" {
            let (host, port) = target.rsplit_once(':').ok_or(Refusal::Malformed)?;
            let to = destination(Some(host), port.parse().ok())?;
            return Ok(Some(Self { to, head: None, length }));
        }
        let url = Url::parse(target).ok().filter(|url| url.scheme() == "http");
        let url = url.ok_or(Refusal::Malformed)?;
        let to = destination(url.host_str(), url.port_or_known_default())?;
        let path = &url[Position::BeforePath..Position::AfterQuery];
        let host = &url[Position::BeforeHost..Position::AfterPort];
        let version = request.version.unwrap_or(1);
        // `Connection: close` keeps the client from reusing the connection for a request to another host.
        let mut head =
            format!("{method} {path} HTTP/1.{version}\r\nHost: {host}\r\nConnection: close\r\n")
                .into_bytes();
        for header in request.headers.iter() {
            if !DROPPED.iter().any(|name| header.name.eq_ignore_ascii_case(name)) {
                head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        head.extend(b"\r\n");
        Ok(Some(Self { to, head: Some(head), length }))
    }
}

fn destination(host: Option<&str>, port: Option<u16>) -> Result<Destination, Refusal> {
    let parts = host.and_then(Destination::canonical).zip(port.filter(|port| *port > 0));
    parts.map(|(host, port)| Destination { host, port, listed: false }).ok_or(Refusal::Malformed)
}
