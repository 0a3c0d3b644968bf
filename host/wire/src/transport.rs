//! The headers of a request to a provider.

use checkrein_model::json::Malformed;
use http::{HeaderMap, HeaderName, HeaderValue};

use crate::abilities::claude::Claude;
use crate::{ProviderWire, Target, Wire};

const BETAS: &str = "anthropic-beta";

/// The headers of the agent's that reach a provider on its own wire.
const PASSED_ON: [&str; 8] = [
    BETAS,
    "anthropic-version",
    "openai-beta",
    "user-agent",
    "originator",
    "session-id",
    "thread-id",
    "x-client-request-id",
];

/// How Codex's other headers begin. With them OpenAI keeps a turn on the machine that has its cache.
const PASSED_ON_STARTS: [&str; 2] = ["x-codex-", "x-openai-"];

/// With a login, a vendor expects all of its own CLI's headers. Those that begin so belong to the way here.
const KEPT_FROM_VENDOR: [&str; 20] = [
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
    "x-goog-api-key",
    "x-real-ip",
];

/// The headers in which clients send a key, besides `Authorization`.
pub static KEY_HEADERS: [HeaderName; 2] =
    [HeaderName::from_static("x-api-key"), HeaderName::from_static("x-goog-api-key")];

/// The headers that choose who is billed. An agent's are passed on only where a provider's entry lists them.
pub const ACCOUNT_HEADERS: [&str; 5] = [
    "openai-organization",
    "openai-project",
    "anthropic-workspace-id",
    "x-goog-user-project",
    "x-amzn-bedrock-project-id",
];

/// What a request's headers depend on, besides the client's own.
#[derive(Clone, Copy)]
pub struct HeaderNeeds<'a> {
    pub target: Target<'a>,
    /// Whether the client asked for another model.
    pub is_new_model: bool,
    pub has_login: bool,
    /// A feature that the gateway's own edits need.
    pub beta: Option<&'static str>,
}

impl HeaderNeeds<'_> {
    /// The headers for a provider, apart from its key.
    pub fn headers(&self, client: &HeaderMap) -> Result<HeaderMap, Malformed> {
        let is_passed = |name: &str| match (self.has_login, !self.target.is_translated) {
            (true, _) => !KEPT_FROM_VENDOR.iter().any(|start| name.starts_with(start)),
            // One of Codex's asks OpenAI to leave members out of its events, and the gateway reads those.
            (false, true) if name.starts_with("x-codex-exclude") => false,
            (false, true) => {
                PASSED_ON.contains(&name) || PASSED_ON_STARTS.iter().any(|it| name.starts_with(it))
            }
            (false, false) => name == "user-agent",
        };
        let passed = client.iter().filter(|(name, _)| is_passed(name.as_str()));
        let mut headers: HeaderMap =
            passed.map(|(name, value)| (name.clone(), value.clone())).collect();
        let accepted = match (self.target.streamed, self.target.wire) {
            (false, _) => "application/json",
            (true, ProviderWire::Served(_)) => "text/event-stream",
            (true, ProviderWire::Converse) => "application/vnd.amazon.eventstream",
        };
        headers.insert("accept", HeaderValue::from_static(accepted));
        headers.insert("content-type", HeaderValue::from_static("application/json"));
        if self.target.wire == ProviderWire::Served(Wire::Messages) {
            headers.entry("anthropic-version").or_insert(HeaderValue::from_static("2023-06-01"));
            self.set_betas(&mut headers)?;
        }
        Ok(headers)
    }

    fn set_betas(&self, headers: &mut HeaderMap) -> Result<(), Malformed> {
        let has_short_window = self.is_new_model && !Claude::named(self.target.model).is_adaptive();
        if self.beta.is_none() && !has_short_window {
            return Ok(());
        }
        let asked = headers.get_all(BETAS).iter().filter_map(|it| it.to_str().ok());
        let is_kept = |it: &&str| {
            Some(*it) != self.beta && !(has_short_window && it.starts_with("context-1m"))
        };
        let all = Vec::from_iter(
            asked.flat_map(|it| it.split(',')).map(str::trim).filter(is_kept).chain(self.beta),
        );
        let all =
            HeaderValue::try_from(all.join(",")).map_err(|error| Malformed(error.to_string()))?;
        if all.is_empty() {
            headers.remove(BETAS)
        } else {
            headers.insert(BETAS, all)
        };
        Ok(())
    }
}
