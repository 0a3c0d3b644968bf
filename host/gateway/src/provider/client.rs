//! The HTTP client for a provider, or for any other service that is sent a secret.

use std::time::Duration;

use checkrein_config::{ProviderLimits, authorities};
use checkrein_model::is_loopback;
use reqwest::redirect::Policy;
use reqwest::{Certificate, Client, Url};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(30);

/// A client for this address that follows no redirect.
pub fn client(url: &Url) -> Result<Client, String> {
    client_with(url, Duration::from_secs_f64(ProviderLimits::default().idle_timeout_seconds))
}

pub(super) fn client_with(url: &Url, idle_timeout: Duration) -> Result<Client, String> {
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
