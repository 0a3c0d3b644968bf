//! Where a request in each wire goes, and with which headers.

use std::borrow::Cow;

use checkrein_model::Caching;
use checkrein_model::json::Malformed;
use http::{HeaderMap, HeaderValue};

use crate::Wire;
use crate::openai::needs_responses;

const BETAS: &str = "anthropic-beta";

/// The only headers of the agent's that reach a provider.
const PASSED_ON: [&str; 4] = [BETAS, "anthropic-version", "openai-beta", "user-agent"];

/// With a login, a vendor expects all of its own CLI's headers. Those that begin so belong to the way here.
const KEPT_FROM_VENDOR: [&str; 19] = [
    "accept-encoding",
    "authorization",
    "cf-",
    "connection",
    "content-",
    "cookie",
    "expect",
    "forwarded",
    "host",
    "keep-alive",
    "proxy-",
    "te",
    "trailer",
    "transfer-",
    "upgrade",
    "x-api-key",
    "x-checkrein-",
    "x-forwarded-",
    "x-real-ip",
];

impl Wire {
    /// Whether a request that a subscription covers may limit its reply. ChatGPT's service refuses that.
    pub fn limits_covered_replies(self) -> bool {
        self != Self::Responses
    }

    /// The wire that a path of the gateway belongs to. Any other path gets errors in the commonest form.
    pub fn of_path(path: &str) -> Self {
        Self::ALL.into_iter().find(|wire| path.starts_with(wire.path())).unwrap_or(Self::Chat)
    }

    /// What follows a provider's address in a request for this model.
    pub fn provider_path(self, _model: &str) -> Cow<'static, str> {
        match self {
            Self::Chat => "/chat/completions",
            Self::Messages => "/v1/messages",
            Self::Responses => "/responses",
        }
        .into()
    }

    /// The header that carries a provider's key, and what stands before the key in it.
    pub fn key_header(self) -> (&'static str, &'static str) {
        match self {
            Self::Chat | Self::Responses => ("authorization", "Bearer "),
            Self::Messages => ("x-api-key", ""),
        }
    }

    /// The headers for a provider, apart from its key. `beta` names a feature that the gateway's own edits need.
    pub fn provider_headers(
        self,
        client: &HeaderMap,
        beta: Option<&str>,
        has_login: bool,
    ) -> Result<HeaderMap, Malformed> {
        let is_passed = |name: &str| match has_login {
            true => !KEPT_FROM_VENDOR.iter().any(|start| name.starts_with(start)),
            false => PASSED_ON.contains(&name),
        };
        let passed = client.iter().filter(|(name, _)| is_passed(name.as_str()));
        let mut headers: HeaderMap =
            passed.map(|(name, value)| (name.clone(), value.clone())).collect();
        if self == Self::Messages {
            headers.entry("anthropic-version").or_insert(HeaderValue::from_static("2023-06-01"));
            if let Some(beta) = beta {
                let asked = headers.get_all(BETAS).iter().filter_map(|it| it.to_str().ok());
                let others = asked.flat_map(|it| it.split(',')).filter(|it| it.trim() != beta);
                let all = HeaderValue::try_from(others.chain([beta]).collect::<Vec<_>>().join(","));
                headers.insert(BETAS, all.map_err(|error| Malformed(error.to_string()))?);
            }
        }
        Ok(headers)
    }

    /// Whether this model can be given tools on no other wire.
    pub fn is_required_by(self, model: &str) -> bool {
        self == Self::Responses && needs_responses(model)
    }

    /// The cache writes that a request may cause. A mark that is only quoted in some text counts too,
    /// which can make a hold larger, and never smaller.
    pub fn caching(self, body: &str) -> Caching {
        let holds = |text: &str| memchr::memmem::find(body.as_bytes(), text.as_bytes()).is_some();
        match holds("cache_control") {
            false if self == Self::Messages => Caching::None,
            // OpenAI writes to its cache unasked, and bills that on its newer models.
            false => Caching::Short,
            true if holds("\"1h\"") => Caching::Long,
            true => Caching::Short,
        }
    }
}
