//! The `server` block.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::http_url;
use crate::{Mistakes, Place};

/// What only `serve` reads.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServerSettings {
    /// Where to say that an approval is waiting.
    pub webhook: Option<Webhook>,
    /// The certificate with which to serve HTTPS.
    pub tls: Option<Tls>,
    /// How long a connection may take over a handshake, or to send the headers of its next request.
    #[schemars(range(min = 0.1, max = 3600))]
    pub header_timeout_seconds: f64,
    /// How long requests under way may go on after a signal to stop.
    #[schemars(range(min = 0, max = 3600))]
    pub stop_grace_seconds: f64,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self { webhook: None, tls: None, header_timeout_seconds: 30.0, stop_grace_seconds: 25.0 }
    }
}

/// PEM files, relative to the configuration.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Tls {
    /// The certificate, followed by any intermediate ones.
    pub cert_file: PathBuf,
    /// Its private key, with no passphrase.
    pub key_file: PathBuf,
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
        if let Some(Tls { cert_file, key_file }) = &mut self.tls {
            (*cert_file, *key_file) = (place.resolve(cert_file), place.resolve(key_file));
        }
        if self.webhook.as_ref().is_some_and(|webhook| http_url(&webhook.url).is_none()) {
            let message = "`url` is not an HTTP address. Begin it with `https://` or `http://`.";
            mistakes.push(place.under(&["webhook", "url"]).mistake(message));
        }
    }
}
