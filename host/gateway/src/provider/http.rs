//! A provider that is reached over HTTP.

use std::sync::OnceLock;
use std::time::Duration;

use axum::http::header::{ACCEPT, CONTENT_TYPE};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use checkrein_config::{Mistakes, Provider, ProviderLimits, authorities};
use checkrein_model::{Secret, has_login, http_url, is_loopback};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Url};

use super::{Chunks, Outgoing, mistake};
use crate::body::BodyError;
use crate::error::{ExchangeError, Outage};
use crate::{Login, body};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Endpoint {
    id: String,
    /// Absent if the configured one was a mistake.
    base: Option<Url>,
    key_variable: Option<String>,
    is_subscription: bool,
    idle_timeout: Duration,
    client: OnceLock<Result<Client, String>>,
}

impl Endpoint {
    pub fn new(provider: &Provider, mistakes: &mut Mistakes) -> Self {
        let base = base_url(provider)
            .map_err(|message| mistakes.push(mistake(provider, "base_url", message.into())));
        Self {
            id: provider.id.clone(),
            base: base.ok(),
            key_variable: provider.api_key_env.clone(),
            is_subscription: provider.subscription,
            idle_timeout: Duration::from_secs_f64(provider.limits.idle_timeout_seconds),
            client: OnceLock::new(),
        }
    }

    pub fn key(&self) -> Result<Option<Secret>, String> {
        let Some(variable) = &self.key_variable else { return Ok(None) };
        secret_from(variable).map(Some).map_err(|problem| {
            format!("the provider `{}` takes its key from `{variable}`, which {problem}. Set it to the key.", self.id)
        })
    }

    pub async fn send(&self, request: Outgoing<'_>) -> Result<Chunks, ExchangeError> {
        let url = self.url(&request).ok_or_else(|| self.unreachable("its address is not valid"))?;
        let client = self.client.get_or_init(|| client_with(&url, self.idle_timeout));
        let client = client.as_ref().map_err(|cause| self.unreachable(cause))?;
        let sending = client.post(url).headers(self.headers(&request)?).body(request.body).send();
        let reply = sending.await.map_err(|error| match error.is_connect() {
            true => self.unreachable(&causes(error)),
            false => self.silent(&causes(error)),
        })?;

        let (status, headers) = (reply.status(), reply.headers().clone());
        let chunks = reply.bytes_stream().map_err(|error| BodyError::Broken(causes(error)));
        if status.is_success() {
            Ok(chunks.boxed())
        } else if status == StatusCode::UNAUTHORIZED && self.is_subscription {
            let message = "the vendor refused your login, which may have expired. Start the agent once outside Checkrein, where it renews its login, and try again.";
            Err(ExchangeError::new(StatusCode::BAD_REQUEST, "login_refused", message))
        } else if status.is_redirection() {
            Err(self.unreachable("it answered with a redirect, which would take the key elsewhere"))
        } else {
            let body = body::read(chunks).await.unwrap_or_default();
            Err(ExchangeError::from_provider(status, &headers, &body))
        }
    }

    fn url(&self, request: &Outgoing<'_>) -> Option<Url> {
        let mut url = self.base.clone()?;
        let path = request.route.wire.provider_path(&request.route.model);
        url.set_path(&format!("{}{path}", url.path().trim_end_matches('/')));
        let queries: Vec<&str> = url.query().into_iter().chain(request.head.uri.query()).collect();
        let query = queries.join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Some(url)
    }

    fn headers(&self, request: &Outgoing<'_>) -> Result<HeaderMap, ExchangeError> {
        let wire = request.route.wire;
        let mut headers = wire
            .provider_headers(&request.head.headers, request.beta, self.is_subscription)
            .map_err(ExchangeError::bad_request)?;
        let accepted = if request.streamed { "text/event-stream" } else { "application/json" };
        headers.insert(ACCEPT, HeaderValue::from_static(accepted));
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        let (name, scheme) =
            if self.is_subscription { ("authorization", "Bearer ") } else { wire.key_header() };
        let no_key =
            |message| ExchangeError::new(StatusCode::UNAUTHORIZED, "no_provider_key", message);
        let key = if self.is_subscription { self.login(request).map(Some) } else { self.key() };
        if let Some(key) = key.map_err(no_key)? {
            let mut value = HeaderValue::try_from(format!("{scheme}{}", key.expose()))
                .map_err(|error| no_key(error.to_string()))?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(headers)
    }

    fn login(&self, request: &Outgoing<'_>) -> Result<Secret, String> {
        request.head.extensions.get().map(|Login(token)| token.clone()).ok_or_else(|| format!(
"the provider `{}` takes only a user's own login, sent by its vendor's own CLI. Use that, or name a model of another provider.", self.id))
    }

    fn silent(&self, cause: &str) -> ExchangeError {
        let message = format!(
            "the provider `{}` took the request and gave no answer: {cause}. Try again. If it is \
             only slow, raise its `limits.idle_timeout_seconds`.",
            self.id
        );
        ExchangeError::Outage(Outage::Silent, message)
    }

    fn unreachable(&self, cause: &str) -> ExchangeError {
        let message = format!(
            "the provider `{}` cannot be reached: {cause}. Check its `base_url`, and that it is up.",
            self.id
        );
        ExchangeError::Outage(Outage::Unreachable, message)
    }
}

/// Reads a secret for a header from the environment, or says what is wrong with the variable.
pub fn secret_from(variable: &str) -> Result<Secret, &'static str> {
    let value = std::env::var_os(variable).ok_or("is not set")?;
    match value.to_string_lossy().trim() {
        "" => Err("is empty"),
        key if key.bytes().all(|byte| matches!(byte, b' '..=b'~')) => Ok(Secret::new(key)),
        _ => Err("holds characters that an HTTP header cannot carry"),
    }
}

/// The address is never shown, since it may hold a password.
fn base_url(provider: &Provider) -> Result<Url, &'static str> {
    let vendors =
        provider.kind.subscription().filter(|_| provider.subscription).map(|(_, address)| address);
    let url =
        http_url(provider.base_url.as_deref().or(vendors).unwrap_or(provider.kind.usual_address()))
            .ok_or("`base_url` is not an HTTP address. Begin it with `http://` or `https://`.")?;
    if has_login(&url) {
        return Err("`base_url` holds a user name or password. Use `api_key_env` instead.");
    }
    provider.kind.check_address_path(url.path())?;
    Ok(url)
}

/// A client for this address that follows no redirect.
pub fn client(url: &Url) -> Result<Client, String> {
    client_with(url, Duration::from_secs_f64(ProviderLimits::default().idle_timeout_seconds))
}

fn client_with(url: &Url, idle_timeout: Duration) -> Result<Client, String> {
    let mut builder = Client::builder()
        .redirect(Policy::none())
        .connect_timeout(CONNECT_TIMEOUT)
        .read_timeout(idle_timeout);
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if is_loopback(url) && url.scheme() == "http" {
        // A local model needs no root certificates, and the system may have none.
        builder = builder.tls_certs_only([]);
    } else {
        builder = builder
            .tls_certs_merge(authorities::named().iter().flat_map(|it| Certificate::from_der(it)));
    }
    builder.build().map_err(causes)
}

/// An error with its causes, and without its address.
pub fn causes(error: reqwest::Error) -> String {
    checkrein_model::with_causes(&error.without_url())
}
