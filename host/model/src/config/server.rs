//! The `server` block.

use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use crate::{Mistakes, Place};

/// What only `serve` reads.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// Where to say that an approval is waiting.
    pub webhook: Option<Webhook>,
}

/// An address that is told of each approval that waits.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    /// The address.
    pub url: String,
    /// The environment variable that holds the secret with which messages are signed.
    pub secret_env: String,
}

impl ServerSettings {
    pub(super) fn settle(&mut self, place: &Place, mistakes: &mut Mistakes) {
        let is_http =
            |url: &str| Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if self.webhook.as_ref().is_some_and(|webhook| !is_http(&webhook.url)) {
            let message = "`url` is not an HTTP address. Begin it with `https://` or `http://`.";
            mistakes.push(place.under(&["webhook", "url"]).mistake(message));
        }
    }
}
