//! The two calls that a hook makes. They block, since starting an async runtime would take longer.

use std::fmt::Display;
use std::time::Duration;

use checkrein_config::connection;
use checkrein_config::connection::{CA_FILE, CONNECT_TIMEOUT, DEFAULT_SERVER, SESSION_HEADER};
use checkrein_model::{Json, is_loopback};
use serde::Serialize;
use serde_json::Value;
use ureq::http::{Response, StatusCode};
use ureq::tls::{Certificate, PemItem, RootCerts, TlsConfig, parse_pem};
use ureq::{Agent, Body};
use url::Url;

use crate::options::Options;

/// An answer may hold a changed event, which may be as large as the payload, with every byte escaped.
const MAX_ANSWER_BYTES: u64 = 256 << 20;
/// Each page of the two buffers is cleared at the start, so they are small. One must hold a request's header line, or an answer's head.
const BUFFER_BYTES: usize = 8 << 10;

#[derive(Clone)]
pub struct Client {
    http: Agent,
    base: Url,
    authorization: String,
}

impl Client {
    /// An agent runs the hook, so it never takes an admin token that it finds.
    pub fn new(options: &Options) -> Result<Self, String> {
        let named = options.server.clone().or_else(|| std::env::var("CHECKREIN_SERVER").ok());
        let base = connection::address(
            named.as_deref().filter(|it| !it.is_empty()).unwrap_or(DEFAULT_SERVER),
        )?;
        let token = match &options.token_file {
            Some(path) => connection::read("--token-file", path)?,
            None => std::env::var("CHECKREIN_TOKEN")
                .map_err(|_| "the hook has no key. Give --token-file, or set CHECKREIN_TOKEN.")?,
        };
        let authorization = connection::bearer(&token)?;
        connection::warning(&base).inspect(|it| crate::note(it));
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            // A server may close an idle connection just as it is used again.
            .max_idle_connections(0)
            .input_buffer_size(BUFFER_BYTES)
            .output_buffer_size(BUFFER_BYTES)
            .timeout_connect(Some(CONNECT_TIMEOUT));
        if is_loopback(&base) {
            config = config.proxy(None);
        }
        if base.scheme() == "https" {
            config = config.tls_config(tls()?);
        }
        Ok(Self { http: config.build().into(), base, authorization })
    }

    /// The server's address, to show.
    pub fn address(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    /// `timeout` is for the server, and does not begin until the request has been sent.
    pub fn post(
        &self,
        path: &str,
        session: Option<&str>,
        body: &impl Serialize,
        timeout: Duration,
    ) -> Result<Value, String> {
        let mut request = self.http.post(format!("{}{path}", self.address()));
        if let Some(session) = session {
            request = request.header(SESSION_HEADER, session);
        }
        let request =
            request.header("authorization", &self.authorization).content_type("application/json");
        self.read(
            request
                .config()
                .timeout_recv_response(Some(timeout))
                .build()
                .send(Json::of(body).as_str()),
        )
    }

    pub fn get(&self, path: &str) -> Result<Value, String> {
        self.read(
            self.http
                .get(format!("{}{path}", self.address()))
                .header("authorization", &self.authorization)
                .call(),
        )
    }

    /// The error for an answer that a Checkrein server would not give.
    pub fn unexpected_answer(&self, cause: impl Display) -> String {
        format!(
            "the answer from {} is not understood: {cause}. Check that this is the address of a Checkrein server of this version.",
            self.address()
        )
    }

    fn read(&self, response: Result<Response<Body>, ureq::Error>) -> Result<Value, String> {
        let address = self.address();
        let lost = |cause| {
            format!(
                "the server at {address} cannot be reached: {cause}. Check that it is up, and its address in --server or CHECKREIN_SERVER."
            )
        };
        let (head, mut body) = response.map_err(lost)?.into_parts();
        if head.status.is_redirection() {
            return Err(
                self.unexpected_answer("it is a redirect, which would take the token elsewhere")
            );
        }
        let bytes = body.with_config().limit(MAX_ANSWER_BYTES).read_to_vec().map_err(lost)?;
        let json = serde_json::from_slice::<Value>(&bytes);
        if head.status.is_success() {
            return json.map_err(|error| self.unexpected_answer(error));
        }
        Err(match json.unwrap_or_default()["error"]["message"].as_str() {
            Some(_) if head.status == StatusCode::UNAUTHORIZED => format!(
                "the server at {address} does not accept the token. Put a valid key in CHECKREIN_TOKEN; an admin can issue one."
            ),
            Some(message) => message.into(),
            None => self.unexpected_answer(format!("its status is {}", head.status)),
        })
    }
}

/// Trusts the authorities that the user has named, or else the system's.
fn tls() -> Result<TlsConfig, String> {
    let roots: Vec<_> = match connection::ca_file() {
        Some(path) => {
            let pem = connection::read(CA_FILE, &path)?;
            let certificate =
                |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
            let roots: Vec<_> = parse_pem(pem.as_bytes()).filter_map(certificate).collect();
            Some(roots).filter(|it| !it.is_empty()).ok_or_else(connection::no_certificates)?
        }
        None => rustls_native_certs::load_native_certs()
            .certs
            .iter()
            .map(|it| Certificate::from_der(it).to_owned())
            .collect(),
    };
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    Ok(TlsConfig::builder()
        .root_certs(RootCerts::from(roots))
        .unversioned_rustls_crypto_provider(provider.into())
        .build())
}
