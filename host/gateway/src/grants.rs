//! Carries out the model and HTTP calls that policies are granted.
//!
//! These calls raise no events: a policy that judged its own calls would never finish.

use std::sync::Arc;

use axum::http::header::{AUTHORIZATION, CONNECTION, CONTENT_LENGTH, HOST, TRANSFER_ENCODING};
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, Request};
use checkrein_engine::{Occasion, Outside, Session};
use checkrein_model::config::{GatewaySettings, Grants, HttpGrant};
use checkrein_model::outside::{Completion, HttpRequest, HttpResponse};
use checkrein_model::{Secret, Wire};
use parking_lot::Mutex;
use reqwest::{Client, Url};
use serde_json::json;

use crate::estimate::Estimator;
use crate::exchange::{Bill, Dispatch, Ending, Opened};
use crate::failure::Failure;
use crate::json::Object;
use crate::provider::{causes, client, secret_from};
use crate::wire::{OutputCap, Stored};
use crate::{Providers, Route};

const MAX_OUTPUT_TOKENS: u64 = 4096;
const MAX_RESPONSE_BYTES: usize = 1 << 20;

/// The outside, as policies reach it.
pub struct GrantedCalls {
    models: Mutex<Arc<Models>>,
    /// One client for each origin, so that connections are reused.
    clients: Mutex<Vec<(String, Client)>>,
}

struct Models {
    providers: Arc<Providers>,
    settings: GatewaySettings,
    default_model: Option<String>,
}

impl Models {
    async fn ask(
        &self,
        session: &Arc<Session>,
        route: Route,
        request: &Completion,
    ) -> Result<String, Failure> {
        let catalog = Some(self.providers.catalog_for(Some(route.clone())));
        let occasion = Occasion { catalog, ..Occasion::for_model(&route.model) };
        let caps = session.caps(&occasion).await.map_err(Failure::Refused)?;
        let body = request_body(&route, request);
        let (head, ()) = Request::new(()).into_parts();
        let dispatch = Dispatch {
            providers: &self.providers,
            settings: self.settings,
            session,
            estimator: &Estimator::default(),
            head: &head,
            rerouted: false,
            output: OutputCap::read(&Object::parse(&body)?, route.wire)?,
            route,
            body,
            stored: &Stored::Nothing,
            caps,
            new_relay: None,
        };
        let mut bill = Bill::new(session);
        let opened = dispatch.open(&mut bill).await?;
        bill.settle(Ending::Finished).await?;
        let Opened::Whole { choices, .. } = opened else {
            unreachable!("only a relay opens a stream")
        };
        Ok(choices.first().map(|choice| choice.texts.concat()).unwrap_or_default())
    }
}

impl GrantedCalls {
    /// Model calls go to `default_model`, unless a grant names another.
    pub fn new(
        providers: Arc<Providers>,
        settings: GatewaySettings,
        default_model: Option<String>,
    ) -> Arc<Self> {
        let models = Mutex::new(Models { providers, settings, default_model }.into());
        Arc::new(Self { models, clients: Mutex::default() })
    }

    /// Takes effect from the next call.
    pub fn reconfigure(
        &self,
        providers: Arc<Providers>,
        settings: GatewaySettings,
        default_model: Option<String>,
    ) {
        *self.models.lock() = Models { providers, settings, default_model }.into();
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

#[async_trait::async_trait]
impl Outside for GrantedCalls {
    async fn complete(
        &self,
        session: &Arc<Session>,
        model: Option<&str>,
        request: &Completion,
    ) -> Result<String, String> {
        let models = Arc::clone(&self.models.lock());
        let model = model
            .or(models.default_model.as_deref())
            .ok_or("no model is named. Set `llm.default_model`, or `grants.llm.model`")?;
        let route = models.providers.route(model, &Wire::ALL).map_err(|error| error.to_string())?;
        let key = models.providers.key(&route)?;
        models
            .ask(session, route, request)
            .await
            .map(|text| scrub(key.as_ref(), &text))
            .map_err(|failure| scrub(key.as_ref(), &failure.to_string()))
    }

    async fn send(
        &self,
        all: &Grants,
        grant: &HttpGrant,
        request: &HttpRequest,
    ) -> Result<HttpResponse, String> {
        // The guest cannot know them, so it could pass one server's key on to another.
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
}

/// The schema goes into the instructions, which every server understands.
fn request_body(route: &Route, Completion { system, user, schema }: &Completion) -> String {
    let system = match schema {
        Some(schema) => format!(
            "{system}\n\nAnswer with one JSON value and nothing else. It must fit this JSON Schema:\n{schema}"
        ),
        None => system.clone(),
    };
    let user = json!({"role": "user", "content": user});
    match route.wire {
        Wire::Chat => json!({"model": route.model, "messages": [{"role": "system", "content": system}, user]}),
        Wire::Responses => json!({"model": route.model, "store": false, "instructions": system, "input": [user]}),
        Wire::Messages => {
            let max_tokens = route.facts.max_output_tokens.unwrap_or(MAX_OUTPUT_TOKENS).min(MAX_OUTPUT_TOKENS);
            json!({"model": route.model, "max_tokens": max_tokens, "system": system, "messages": [user]})
        }
    }
    .to_string()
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

fn scrub(secret: Option<&Secret>, text: &str) -> String {
    secret.map_or_else(|| text.to_owned(), |secret| secret.scrub(text))
}
