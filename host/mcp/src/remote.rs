//! A server at an address, spoken to over Streamable HTTP.

use std::collections::HashMap;

use axum::http::header::AUTHORIZATION;
use axum::http::{HeaderName, HeaderValue};
use checkrein_config::OAuthSettings;
use checkrein_model::Secret;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use url::Url;

use crate::{Logins, MAX_MESSAGE_BYTES};

/// How to reach a remote server.
pub struct Remote {
    /// Its address.
    pub url: Url,
    /// What is sent with each request.
    pub headers: Vec<(String, String)>,
    /// The same for secrets. A value of `Authorization` that names no scheme is a bearer token.
    pub secret_headers: Vec<(String, Secret)>,
    /// The client with which to log in.
    pub oauth: OAuthSettings,
    /// That client's secret, if it logs in by itself.
    pub client_secret: Option<Secret>,
    /// Where people's logins are kept.
    pub logins: Option<Logins>,
}

impl Remote {
    /// Its secrets, with any key that the address holds in its query.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = Secret> {
        let in_query = self
            .url
            .query_pairs()
            .map(|(_, value)| Secret::new(value))
            .filter(|it| it.expose().len() >= 20);
        self.secret_headers
            .iter()
            .map(|(_, secret)| secret.clone())
            .chain(self.client_secret.clone())
            .chain(in_query)
    }

    pub(crate) fn has_own_authorization(&self) -> bool {
        self.secret_headers.iter().any(|(name, _)| AUTHORIZATION == name.as_str())
    }

    pub(crate) fn config(&self) -> Result<StreamableHttpClientTransportConfig, String> {
        let plain = self.headers.iter().map(|(name, value)| (name, value.as_str()));
        let mut headers = HashMap::new();
        for (name, value) in
            plain.chain(self.secret_headers.iter().map(|(name, it)| (name, it.expose())))
        {
            let invalid = || format!("its header `{}` is not valid", name.escape_debug());
            let name = HeaderName::try_from(name).map_err(|_| invalid())?;
            let scheme = if name == AUTHORIZATION && !value.contains(' ') { "Bearer " } else { "" };
            let mut value =
                HeaderValue::try_from(format!("{scheme}{value}")).map_err(|_| invalid())?;
            value.set_sensitive(true);
            headers.insert(name, value);
        }
        Ok(StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .custom_headers(headers)
            .max_sse_event_size(MAX_MESSAGE_BYTES)
            .max_json_response_size(MAX_MESSAGE_BYTES))
    }
}
