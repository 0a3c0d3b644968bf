//! What a server tells other services: `server.webhook` and `server.otlp`.

use checkrein_model::http_url;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{Mistakes, Place, is_header_name};

/// An address that is told of each approval that waits, and of each budget's alert.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// The address.
    pub url: Option<String>,
    /// The environment variable that holds the address, if that is a secret, as Slack's is.
    pub url_env: Option<String>,
    /// The environment variable that holds the secret with which messages are signed.
    pub secret_env: Option<String>,
    /// The form of the messages. The default is `json`.
    #[serde(default)]
    pub format: WebhookFormat,
}

/// The form of a webhook's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WebhookFormat {
    /// Signed JSON, for a program.
    #[default]
    Json,
    /// A message for one of Slack's incoming webhooks.
    Slack,
}

/// A receiver of OTLP over HTTP.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Otlp {
    /// Its address, without `/v1/traces` or `/v1/logs`.
    pub endpoint: String,
    /// For each header to send, the environment variable that holds its value.
    #[serde(default)]
    pub secret_headers: IndexMap<String, String>,
    /// Whether it gets a span for each decision and model call. It does by default.
    pub traces: Option<bool>,
    /// Whether it gets each audit record, as a log record. It does by default.
    pub audit: Option<bool>,
    /// Whether it also gets prompts, arguments, results and reasons. They are masked, and cut at 65,536
    /// characters.
    #[serde(default)]
    pub prompts: bool,
}

/// Notes a mistake unless the value of `key` is an HTTP address.
pub(crate) fn check_address(key: &str, value: &str, place: &Place, mistakes: &mut Mistakes) {
    if http_url(value).is_none() {
        let remedy =
            format!("`{key}` is not an HTTP address. Begin it with `https://` or `http://`.");
        mistakes.push(place.under(&[key]).mistake(remedy));
    }
}

impl Webhook {
    pub(crate) fn check(&self, has_public_url: bool, place: &Place, mistakes: &mut Mistakes) {
        self.url.iter().for_each(|url| check_address("url", url, place, mistakes));
        let remedy = match self.format {
            _ if self.url.is_some() == self.url_env.is_some() => {
                "a webhook has one address. Give `url` or `url_env`."
            }
            WebhookFormat::Json if self.secret_env.is_none() => {
                "a webhook's messages are signed. Add `secret_env`."
            }
            WebhookFormat::Slack if !has_public_url => {
                "a Slack message links to the console. Add `server.public_url`."
            }
            _ => return,
        };
        mistakes.push(place.mistake(remedy));
    }
}

impl Otlp {
    pub(crate) fn check(&self, place: &Place, mistakes: &mut Mistakes) {
        check_address("endpoint", &self.endpoint, place, mistakes);
        for name in self.secret_headers.keys().filter(|name| !is_header_name(name)) {
            let remedy = "this is not a header's name. Write it like `authorization`.";
            mistakes.push(place.under(&["secret_headers", name]).mistake(remedy));
        }
    }
}
