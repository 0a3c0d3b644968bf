//! Services that a policy calls by name, and whose addresses only the host knows.

use checkrein_model::{has_login, is_private_in_transit};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::HttpGrant;

/// An entry of `grants.endpoints`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Endpoint {
    /// Its base address, such as `https://api.example.com/v1`.
    pub url: Option<String>,
    /// An environment variable that holds the address. If it is set, it wins over `url`.
    pub url_env: Option<String>,
    /// The environment variable that holds its secret, which is sent as a bearer token.
    pub secret_env: Option<String>,
}

impl Endpoint {
    /// A grant whose `origin` is the whole base address, or none if that or the secret is missing.
    /// `variable` reads the environment. An error quotes no address, since one may hold a key.
    pub fn locate(
        &self,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<HttpGrant>, String> {
        if self.url.is_none() && self.url_env.is_none() {
            return Err("this endpoint has no address. Add `url` or `url_env`.".into());
        }
        let set = |name: &String| variable(name).filter(|value| !value.trim().is_empty());
        let from_variable =
            self.url_env.as_ref().and_then(|name| Some((set(name)?, name.as_str())));
        let Some((text, source)) = from_variable.or(self.url.clone().map(|url| (url, "url")))
        else {
            return Ok(None);
        };
        let is_plain =
            |url: &Url| url.query().is_none() && url.fragment().is_none() && !has_login(url);
        let url = Url::parse(text.trim()).ok().filter(is_plain).filter(is_private_in_transit);
        let url = url.ok_or(format!(
            "`{source}` must be like `https://api.example.com/v1`, with no login or query. Plain `http` is only for loopback."
        ))?;
        let grant = HttpGrant {
            origin: url.as_str().trim_end_matches('/').into(),
            secret_env: self.secret_env.clone(),
            secret_header: None,
        };
        Ok(self.secret_env.as_ref().is_none_or(|name| set(name).is_some()).then_some(grant))
    }
}

impl HttpGrant {
    /// The address of `path` under an endpoint's, unless it leads out of that.
    pub fn join(&self, path: &str) -> Option<String> {
        let url = Url::parse(&format!("{}{path}", self.origin)).ok()?;
        url.as_str().starts_with(&format!("{}/", self.origin)).then(|| url.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_cannot_leave_its_endpoint() {
        let endpoint =
            Endpoint { url: Some("https://a.example/v1/".into()), ..Endpoint::default() };
        let grant = endpoint.locate(|_| None).unwrap().unwrap();
        assert_eq!(grant.join("/chat").as_deref(), Some("https://a.example/v1/chat"));
        for path in ["2/chat", "/../admin", "/%2e%2e/admin", "@b.example/", ""] {
            assert_eq!(grant.join(path), None, "{path}");
        }
    }
}
