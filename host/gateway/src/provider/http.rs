//! A provider that is reached over HTTP.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::time::Duration;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use checkrein_config::{Mistakes, Provider};
use checkrein_model::{Secret, has_login, http_url};
use checkrein_wire::{HeaderNeeds, Site};
use futures_util::{StreamExt, TryStreamExt};
use reqwest::{Client, Url};

use super::client::{causes, client_with};
use super::cloud::{self, CloudSigner};
use super::headers::{OwnHeaders, sensitive};
use super::{Chunks, Outgoing, mistake};
use crate::body::BodyError;
use crate::error::{ExchangeError, Outage};
use crate::{Login, body};

pub struct Endpoint {
    pub site: Site,
    id: String,
    /// An error says what the entry and the environment both lack.
    base: Result<Url, String>,
    headers: OwnHeaders,
    signer: Option<CloudSigner>,
    is_subscription: bool,
    idle_timeout: Duration,
    client: OnceLock<Result<Client, String>>,
}

impl Endpoint {
    pub fn new(provider: &Provider, mistakes: &mut Mistakes) -> Self {
        let (site, lack) = cloud::site(provider);
        let base = match lack {
            Some(lack) if provider.base_url.is_none() => Err(lack),
            lack => base_url(provider, &site)
                .inspect_err(|message| {
                    mistakes.push(mistake(provider, "base_url", message.clone()))
                })
                .and_then(|url| lack.map_or(Ok(url), Err)),
        };
        Self {
            id: provider.id.clone(),
            base,
            headers: OwnHeaders::new(provider, mistakes),
            signer: CloudSigner::new(provider, &site),
            site,
            is_subscription: provider.subscription,
            idle_timeout: Duration::from_secs_f64(provider.limits.idle_timeout_seconds),
            client: OnceLock::new(),
        }
    }

    /// Checks all that it takes from the environment.
    pub fn check(&self) -> Result<(), String> {
        self.base.as_ref()?;
        self.headers.secrets().try_for_each(|secret| secret.map(drop))
    }

    pub fn secrets(&self) -> Vec<Secret> {
        self.headers.secrets().flatten().collect()
    }

    pub async fn send(&self, request: Outgoing<'_>) -> Result<Chunks, ExchangeError> {
        let (url, mut headers) =
            (self.url(&request).map_err(ExchangeError::no_key)?, self.headers(&request)?);
        let client = self.client.get_or_init(|| client_with(&url, self.idle_timeout));
        let client = client.as_ref().map_err(|cause| self.unreachable(cause))?;
        let signed_with = match &self.signer {
            Some(signer) => Box::pin(signer.sign(&url, &mut headers, &request.body)).await?,
            None => Vec::new(),
        };
        let sending = client.post(url).headers(headers).body(request.body).send();
        let mut reply = sending.await.map_err(|error| match error.is_connect() {
            true => self.unreachable(&causes(error)),
            false => self.silent(&causes(error)),
        })?;

        let (status, headers) = (reply.status(), std::mem::take(reply.headers_mut()));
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
            // AWS quotes the session's token when it refuses a signature.
            Err(signed_with.iter().fold(
                ExchangeError::from_provider(status, &headers, &body),
                ExchangeError::scrubbed,
            ))
        }
    }

    fn url(&self, request: &Outgoing<'_>) -> Result<Url, String> {
        let (mut url, target) = (self.base.clone()?, &request.needs.target);
        let (path, own_query) = self.site.path(url.path(), target, request.operation);
        url.set_path(&path);
        let agents = request
            .head
            .uri
            .query()
            .filter(|_| self.site.takes_clients_query() && !target.is_translated);
        let query =
            Vec::from_iter([url.query(), own_query.as_deref(), agents].into_iter().flatten())
                .join("&");
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }

    fn headers(&self, request: &Outgoing<'_>) -> Result<HeaderMap, ExchangeError> {
        let needs = HeaderNeeds { has_login: self.is_subscription, ..request.needs };
        let mut headers =
            needs.headers(&request.head.headers).map_err(ExchangeError::bad_request)?;
        if !request.vault.is_empty() {
            for value in headers.values_mut() {
                if let Cow::Owned(masked) =
                    request.vault.conceal(&String::from_utf8_lossy(value.as_bytes()))
                {
                    *value = HeaderValue::try_from(masked).map_err(ExchangeError::bad_request)?;
                }
            }
        }
        self.headers.add_to(&mut headers, &request.head.headers).map_err(ExchangeError::no_key)?;
        if self.is_subscription {
            let login = self.login(request).and_then(|login| sensitive("Bearer ", &login));
            headers.insert(AUTHORIZATION, login.map_err(ExchangeError::no_key)?);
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

/// The address is never shown, since it may hold a password.
fn base_url(provider: &Provider, site: &Site) -> Result<Url, String> {
    let vendors = provider
        .kind
        .subscription()
        .filter(|_| provider.subscription)
        .map(|(_, address)| address.into());
    let address = provider.base_url.clone().or(vendors).or_else(|| site.usual_address());
    let address = address
        .ok_or("this kind of provider has no usual address. Give your resource's as `base_url`.")?;
    let url = http_url(&address)
        .ok_or("`base_url` is not an HTTP address. Begin it with `http://` or `https://`.")?;
    if has_login(&url) {
        return Err("`base_url` holds a user name or password. Use `api_key_env` instead.".into());
    }
    provider.kind.check_address_path(url.path())?;
    Ok(url)
}
