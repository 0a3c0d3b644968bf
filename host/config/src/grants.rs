//! An entry's `grants`.

use checkrein_model::{has_login, is_private_in_transit};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Endpoint;
use crate::schema::Problem;

/// What a policy may reach. It starts empty.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// With `true`, the policy may call the run's model, or else `llm.default_model`. With `{model: NAME}`, it
    /// may call that model. The session pays.
    pub llm: LlmGrant,
    /// The servers that the policy may call.
    pub http: Vec<HttpGrant>,
    /// The services that the policy may post JSON to, by name. A service is absent while its address or its
    /// secret is missing. Null withdraws one that the handler usually has.
    pub endpoints: IndexMap<String, Option<Endpoint>>,
}

/// Leave to call a model.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
pub enum LlmGrant {
    /// Whether it may call the default model.
    Granted(bool),
    /// It may call this one.
    Model {
        /// `PROVIDER/MODEL`, or a bare name.
        model: String,
    },
}

/// Leave to call one server.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HttpGrant {
    /// The scheme, host and port, such as `https://api.example.com`. Plain `http` is only for loopback. No
    /// redirect is followed.
    pub origin: String,
    /// The environment variable whose value the host sends as a bearer token, and removes from the response. A
    /// request whose body holds one of the entry's secrets is not sent.
    pub secret_env: Option<String>,
    /// The header that carries the bare secret, in place of `Authorization`.
    pub secret_header: Option<String>,
}

impl Default for LlmGrant {
    fn default() -> Self {
        Self::Granted(false)
    }
}

impl Grants {
    /// Whether the capability of this name is granted.
    pub fn includes(&self, capability: &str) -> bool {
        match capability {
            "llm" => !matches!(self.llm, LlmGrant::Granted(false)),
            "http" => !self.http.is_empty() || self.endpoints.values().any(Option::is_some),
            _ => false,
        }
    }

    /// The model that `llm` names, if it names one.
    pub fn model(&self) -> Option<&str> {
        match &self.llm {
            LlmGrant::Model { model } => Some(model),
            LlmGrant::Granted(_) => None,
        }
    }

    /// The grant whose origin is this URL's.
    pub fn for_url(&self, url: &str) -> Option<&HttpGrant> {
        let url = Url::parse(url).ok().filter(|url| !has_login(url))?;
        self.http.iter().find(|grant| {
            Url::parse(&grant.origin).is_ok_and(|granted| granted.origin() == url.origin())
        })
    }

    /// The variables that hold its secrets.
    pub fn secret_variables(&self) -> impl Iterator<Item = &str> {
        let named = self.endpoints.values().flatten().map(|endpoint| &endpoint.secret_env);
        self.http.iter().map(|grant| &grant.secret_env).chain(named).flatten().map(String::as_str)
    }

    /// What is wrong with the origins.
    pub fn problems(&self) -> impl Iterator<Item = Problem> {
        let remedy = "`origin` must be like `https://api.example.com`, with no path. Plain `http` is only for loopback.";
        let bad =
            self.http.iter().enumerate().filter(|(_, grant)| {
                !Url::parse(&grant.origin).is_ok_and(|url| is_safe_origin(&url))
            });
        bad.map(move |(index, _)| Problem::new(&["http", &index.to_string(), "origin"], remedy))
    }
}

/// Whether a URL is an origin and nothing more, and what is sent to it is private in transit.
pub(crate) fn is_safe_origin(url: &Url) -> bool {
    url.as_str().strip_suffix('/') == Some(&url.origin().ascii_serialization())
        && is_private_in_transit(url)
}
