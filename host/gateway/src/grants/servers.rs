//! A policy's request to a server, which carries a secret that the policy never sees.

use axum::http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method};
use checkrein_config::{Grants, HttpGrant};
use checkrein_model::Secret;
use checkrein_model::granted_calls::{HttpRequest, HttpResponse};
use parking_lot::Mutex;
use reqwest::{Client, Url};

use super::scrub;
use crate::provider::{causes, client, secret_from};

const MAX_RESPONSE_BYTES: usize = 1 << 20;

#[derive(Default)]
pub struct Servers {
    /// One client for each origin, so that connections are reused.
    clients: Mutex<Vec<(String, Client)>>,
}

impl Servers {
    pub async fn send(
        &self,
        all: &Grants,
        grant: &HttpGrant,
        request: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        // The guest does not know its secrets, so it could unwittingly pass one server's key on to
        // another.
        let mut secrets = all.secret_variables().filter_map(|variable| secret_from(variable).ok());
        if secrets.any(|secret| secret.scrub(&request.body) != request.body) {
            return Err(
                "the request holds one of the policy's own secrets, and was not sent".into()
            );
        }
        let unusable = |variable, problem| {
            format!("the secret for {} is in `{variable}`, which {problem}", grant.origin)
        };
        let secret = grant
            .secret_env
            .as_ref()
            .map(|variable| secret_from(variable).map_err(|problem| unusable(variable, problem)))
            .transpose()?;
        self.fetch(grant, request, secret.as_ref())
            .await
            .map_err(|error| scrub(secret.as_ref(), &error))
    }

    fn client(&self, grant: &HttpGrant, url: &Url) -> Result<Client, String> {
        let mut clients = self.clients.lock();
        if let Some((_, client)) = clients.iter().find(|(origin, _)| *origin == grant.origin) {
            return Ok(client.clone());
        }
        let client = client(url)?;
        clients.push((grant.origin.clone(), client.clone()));
        Ok(client)
    }

    async fn fetch(
        &self,
        grant: &HttpGrant,
        request: &HttpRequest,
        secret: Option<&Secret>,
    ) -> Result<HttpResponse, String> {
        let url = Url::parse(&request.url).map_err(|error| error.to_string())?;
        let method =
            Method::from_bytes(request.method.as_bytes()).map_err(|error| error.to_string())?;
        if matches!(method, Method::CONNECT | Method::TRACE) {
            return Err(format!("{method} is not allowed"));
        }
        let sending = self
            .client(grant, &url)?
            .request(method, url)
            .headers(headers(grant, request, secret)?);
        let mut response = sending.body(request.body.clone()).send().await.map_err(causes)?;

        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(causes)? {
            body.extend(chunk);
            if body.len() > MAX_RESPONSE_BYTES {
                return Err("the response is larger than 1 MiB".into());
            }
        }
        let text = |bytes: &[u8]| scrub(secret, &String::from_utf8_lossy(bytes));
        let headers = response
            .headers()
            .iter()
            .map(|(name, value)| (text(name.as_ref()), text(value.as_bytes())));
        Ok(HttpResponse {
            status: response.status().as_u16(),
            headers: headers.collect(),
            body: text(&body),
        })
    }
}

fn headers(
    grant: &HttpGrant,
    request: &HttpRequest,
    secret: Option<&Secret>,
) -> Result<HeaderMap, String> {
    let name = |name: &str| {
        HeaderName::try_from(name).map_err(|_| format!("{name:?} cannot name a header"))
    };
    let value = |value: &str| {
        HeaderValue::try_from(value).map_err(|_| "a header's value is not valid".to_owned())
    };
    let mut headers = HeaderMap::new();
    for (given, text) in &request.headers {
        let given = name(given)?;
        // With these, a guest could reach another site on the same server, or split the request.
        if [HOST, CONNECTION, CONTENT_LENGTH, TRANSFER_ENCODING].contains(&given) {
            return Err(format!("only the host sets the header `{given}`"));
        }
        headers.try_append(given, value(text)?).map_err(|error| error.to_string())?;
    }
    if let Some(secret) = secret {
        let (carrier, mut text) = match &grant.secret_header {
            Some(header) => (name(header)?, value(secret.expose())?),
            None => (AUTHORIZATION, value(&format!("Bearer {}", secret.expose()))?),
        };
        text.set_sensitive(true);
        headers.try_insert(carrier, text).map_err(|error| error.to_string())?;
    }
    Ok(headers)
}
