//! Why a client does not get its connection, or its request is not sent.

use std::io;

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use checkrein_model::{Destination, Objection};

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("This is a proxy. Send `CONNECT host:port`, or a request for a whole http:// URL.")]
    Malformed,
    #[error("A request's head may have 32 KiB and take 15 seconds.")]
    Overlong,
    #[error("Denied by Checkrein: {} port {} is not in `agent.sandbox.network.allow`.", .0.host, .0.port)]
    Unlisted(Destination),
    #[error(
        "Denied by Checkrein: the agent calls {0} by itself, so nobody is asked. To open it, list it in `agent.sandbox.network.allow`."
    )]
    AgentsOwn(String),
    #[error(
        "Denied by Checkrein: {0} has no public address, and none that is in `agent.sandbox.network.private`."
    )]
    Private(String),
    #[error(
        "Denied by Checkrein: {0} cannot be looked up here, so it may be private. To leave it to the company's proxy, name it in `agent.sandbox.network.allow`."
    )]
    Unresolved(String),
    #[error(
        "Denied by Checkrein: {0} is open only for downloads, and this request sends something."
    )]
    NotADownload(String),
    #[error(
        "Denied by Checkrein: no entry of `agent.credentials` covers {0}, and nothing else opens that host."
    )]
    Uncovered(String),
    #[error("Denied by Checkrein: the request cannot be judged, because {0}.")]
    Unreadable(&'static str),
    #[error("{0}")]
    Denied(Objection),
    #[error("The host cannot be reached: {0}.")]
    Unreachable(#[from] io::Error),
    #[error(
        "The host's answer is compressed although that was declined, so Checkrein cannot remove the secret from it."
    )]
    Compressed,
    #[error("The proxy that Checkrein was given in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY {0}.")]
    Upstream(String),
}

impl Refusal {
    /// Also tells the user, unless that is needless: the policies' own denials are in the audit trail.
    fn report(&self) -> (StatusCode, String) {
        if !matches!(
            self,
            Self::Malformed
                | Self::Overlong
                | Self::AgentsOwn(_)
                | Self::Denied(_)
                | Self::Unreachable(_)
        ) {
            tracing::warn!("{}", checkrein_model::escape_line(&self.to_string()));
        }
        let status = match self {
            Self::Malformed | Self::Overlong => StatusCode::BAD_REQUEST,
            Self::Unreachable(_) | Self::Compressed | Self::Upstream(_) => StatusCode::BAD_GATEWAY,
            _ => StatusCode::FORBIDDEN,
        };
        (status, format!("{self}\n"))
    }

    /// The whole of an answer that closes the connection.
    pub fn written(&self) -> String {
        let (status, text) = self.report();
        format!(
            "HTTP/1.1 {status}\r\nContent-Type: text/plain; charset=utf-8\r\n\
             Content-Length: {}\r\nConnection: close\r\n\r\n{text}",
            text.len()
        )
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        self.report().into_response()
    }
}
