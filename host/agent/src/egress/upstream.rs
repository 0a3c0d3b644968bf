//! The proxy that Checkrein's own environment names, such as a company's.
//!
//! Every connection through it is a tunnel, plain HTTP too. A request that was passed on could be followed by one for a
//! host that nobody judged, and a proxy's error page may repeat the login that came with it.

use std::io;

use checkrein_model::{Destination, http_url, is_loopback};
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use super::{MAX_HEAD_BYTES, Refusal};

pub struct Upstream(Intercept);

impl Upstream {
    /// None for loopback and for what `NO_PROXY` names.
    pub fn of(proxies: &Matcher, to: &Destination, is_tunnel: bool) -> Option<Self> {
        let url = format!("{}://{}", if is_tunnel { "https" } else { "http" }, authority(to));
        let is_local =
            http_url(&url).is_some_and(|url| is_loopback(&url)) || to.host.ends_with(".localhost");
        proxies.intercept(&url.parse().ok()?).filter(|_| !is_local).map(Self)
    }

    /// Nothing of the proxy's answer but its status reaches the sandbox.
    pub async fn tunnel(&self, to: &Destination) -> Result<TcpStream, Refusal> {
        let url = self.0.uri();
        let (Some("http"), Some(host)) = (url.scheme_str(), url.host()) else {
            return Err(Refusal::Upstream(
                "is not an http:// proxy, and no other kind is used".into(),
            ));
        };
        let failed = |error: io::Error| Refusal::Upstream(format!("cannot be reached: {error}"));
        let address = (host.trim_matches(['[', ']']), url.port_u16().unwrap_or(80));
        let mut stream = TcpStream::connect(address).await.map_err(failed)?;
        match self.ask(&mut stream, to).await.map_err(failed)? {
            200..300 => Ok(stream),
            407 => Err(Refusal::Upstream(
                "wants another login. Give it there, as in http://USER:PASSWORD@HOST:PORT".into(),
            )),
            status => Err(Refusal::Upstream(format!("answered {status} for {}", authority(to)))),
        }
    }

    /// Gives the status of the answer.
    async fn ask(&self, stream: &mut TcpStream, to: &Destination) -> io::Result<u16> {
        let target = authority(to);
        let mut head = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n").into_bytes();
        if let Some(login) = self.0.basic_auth() {
            head.extend([b"Proxy-Authorization: ", login.as_bytes(), b"\r\n"].concat());
        }
        head.extend(b"\r\n");
        stream.set_nodelay(true)?;
        stream.write_all(&head).await?;

        // It is read a byte at a time, since a server may speak first and its words must stay in the stream.
        let mut answer = Vec::new();
        while !answer.ends_with(b"\r\n\r\n") && answer.len() < MAX_HEAD_BYTES {
            answer.push(stream.read_u8().await?);
        }
        let mut headers = [httparse::EMPTY_HEADER; 128];
        let mut response = httparse::Response::new(&mut headers);
        let is_whole = response.parse(&answer).is_ok_and(|it| it.is_complete());
        response.code.filter(|_| is_whole).ok_or_else(|| io::Error::other("its answer is not HTTP"))
    }
}

pub fn authority(Destination { host, port, .. }: &Destination) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}
