//! Why an exchange ended without a reply, and how each wire says so.

use std::fmt::Display;

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use checkrein_engine::StoreError;
use checkrein_model::json::Malformed;
use checkrein_model::{Objection, Secret, prefix};
use checkrein_wire::{Cause, ErrorReport, ProviderError, ReplyError, Wire};
use serde_json::Value;

pub const SHOULD_RETRY: &str = "x-should-retry";
const RETRY_HEADERS: [&str; 3] = ["retry-after", "retry-after-ms", SHOULD_RETRY];

/// An error for the client.
#[derive(Debug, thiserror::Error)]
pub enum ExchangeError {
    /// A policy refused the request.
    #[error("{0}")]
    Refused(Objection),
    /// A cap has no room for the request, and names a model to try instead.
    #[error("{objection}")]
    Unaffordable { objection: Objection, otherwise: String },
    /// Another process changed the session while its events were judged, so they are judged again.
    #[error("another process changed the session meanwhile. Try again.")]
    Overtaken,
    /// The gateway's own error.
    #[error("{message}")]
    Gateway { status: StatusCode, code: &'static str, message: String },
    /// The request cannot be put into its provider's wire.
    #[error("{0}")]
    Untranslatable(String),
    /// The provider gave no usable answer, and no error of its own.
    #[error("{1}")]
    Outage(Outage, String),
    /// The provider's own error.
    #[error("the provider reported an error ({status}): {}", summary(body))]
    Provider {
        status: StatusCode,
        headers: Box<HeaderMap>,
        body: String,
        cause: Cause,
        /// Whether it came after a status that said all was well.
        is_in_reply: bool,
        /// Whether it is in another wire than the client's.
        is_foreign: bool,
    },
}

/// The ways in which a provider can fail to answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outage {
    /// No connection could be made.
    Unreachable,
    /// It took the request, and sent no status.
    Silent,
    /// What it sent cannot be used.
    BadReply,
    /// Its `limits` left no room for the request.
    Busy,
}

impl ExchangeError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self::Gateway { status, code, message: message.into() }
    }

    pub fn no_key(message: String) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "no_provider_key", message)
    }

    pub fn bad_request(cause: impl Display) -> Self {
        let message = format!("the request cannot be judged: {cause}. Mend it and send it again.");
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    /// A field, block or item of a request or a reply that the gateway does not understand.
    pub fn not_understood(name: &str, provider: &str, is_in_reply: bool) -> Self {
        let holder = if is_in_reply { "the provider's reply" } else { "the request" };
        let message = format!(
            "{holder} holds `{}`, which Checkrein does not understand. It could carry an action or \
             a history that no policy would see. Do without it, or list it in `pass_through` of the \
             provider `{provider}` if it is harmless.",
            prefix(name, 100).escape_debug()
        );
        match is_in_reply {
            true => Self::Outage(Outage::BadReply, message),
            false => Self::new(StatusCode::BAD_REQUEST, "invalid_request", message),
        }
    }

    pub fn bad_reply(cause: impl Display) -> Self {
        let message = format!(
            "the provider's reply cannot be used: {cause}. Try again, and check the provider's \
             `kind` and `base_url`."
        );
        Self::Outage(Outage::BadReply, message)
    }

    pub fn store_failed(message: String) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "store_failed", message)
    }

    /// A provider's error status, with the headers that tell a client when to try again.
    pub fn from_provider(status: StatusCode, all: &HeaderMap, body: &str) -> Self {
        Self::provider(status, all, body, false)
    }

    fn provider(status: StatusCode, all: &HeaderMap, body: &str, is_in_reply: bool) -> Self {
        let advice = all.iter().filter(|(name, _)| RETRY_HEADERS.contains(&name.as_str()));
        let mut headers: HeaderMap =
            advice.map(|(name, value)| (name.clone(), value.clone())).collect();
        let cause = ProviderError::read(body).cause;
        // The agent would renew its own token and try again, but the key at fault is the host's.
        // Nor does waiting refill a quota.
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
            || cause == Cause::OutOfQuota
        {
            headers.insert(SHOULD_RETRY, HeaderValue::from_static("false"));
        }
        // Writing the JSON again undoes any escapes that would hide a key from `scrubbed`.
        let body = serde_json::from_str::<Value>(body).map_or(body.into(), |json| json.to_string());
        Self::Provider {
            status,
            headers: Box::new(headers),
            body,
            cause,
            is_in_reply,
            is_foreign: false,
        }
    }

    /// Notes whether the request that failed was translated.
    pub fn translated_if(mut self, is_translated: bool) -> Self {
        if let Self::Provider { is_foreign, .. } = &mut self {
            *is_foreign = is_translated;
        }
        self
    }

    /// Whether a client that streams must get it as an event, although it could still be given a status.
    pub fn belongs_in_stream(&self, wire: Wire) -> bool {
        let Self::Provider { cause, is_in_reply, is_foreign, .. } = *self else { return false };
        wire.reports_in_stream(cause) && (is_in_reply || is_foreign && cause == Cause::ContextFull)
    }

    /// The same failure without a key that the provider may have echoed.
    pub fn scrubbed(mut self, key: &Secret) -> Self {
        if let Self::Gateway { message: text, .. }
        | Self::Outage(_, text)
        | Self::Provider { body: text, .. } = &mut self
        {
            *text = key.scrub(text);
        }
        self
    }

    fn status(&self, wire: Wire) -> StatusCode {
        match self {
            Self::Refused(_) | Self::Unaffordable { .. } => {
                StatusCode::from_u16(wire.refusal_status()).unwrap_or(StatusCode::BAD_REQUEST)
            }
            Self::Outage(Outage::Busy, _) => StatusCode::TOO_MANY_REQUESTS,
            Self::Outage(..) => StatusCode::BAD_GATEWAY,
            Self::Untranslatable(_) => StatusCode::BAD_REQUEST,
            Self::Overtaken => StatusCode::SERVICE_UNAVAILABLE,
            Self::Gateway { status, .. } | Self::Provider { status, .. } => *status,
        }
    }

    /// The failure as the body of an error.
    pub fn json(&self, wire: Wire) -> String {
        let code = match self {
            Self::Refused(_) | Self::Unaffordable { .. } => "policy_denied",
            Self::Overtaken => "overtaken",
            Self::Untranslatable(_) => "not_translatable",
            Self::Outage(Outage::Unreachable, _) => "provider_unreachable",
            Self::Outage(Outage::Silent, _) => "provider_silent",
            Self::Outage(Outage::BadReply, _) => "bad_provider_reply",
            Self::Outage(Outage::Busy, _) => "provider_busy",
            Self::Gateway { code, .. } => code,
            Self::Provider { status, body, is_foreign, .. } => {
                let error = ProviderError::read(body);
                let own = (error.is_usual(wire) && !is_foreign).then(|| body.clone());
                match own.or_else(|| error.translated(wire, status.as_u16())) {
                    Some(body) => return body,
                    None => "provider_error",
                }
            }
        };
        wire.error_body(self.status(wire).as_u16(), code, &self.to_string())
    }

    /// The failure as a whole response.
    pub fn response(&self, wire: Wire) -> Response {
        let head = (self.status(wire), [(CONTENT_TYPE, "application/json")]);
        match self {
            Self::Provider { headers, .. } => {
                (head.0, head.1, (**headers).clone(), self.json(wire)).into_response()
            }
            _ if head.0.is_client_error() && head.0 != StatusCode::TOO_MANY_REQUESTS => {
                (head.0, head.1, [(SHOULD_RETRY, "false")], self.json(wire)).into_response()
            }
            _ => (head.0, head.1, self.json(wire)).into_response(),
        }
    }

    /// The failure for a stream that has already begun.
    pub fn report(&self, wire: Wire) -> ErrorReport {
        let is_final =
            !matches!(self, Self::Provider { .. }) && self.status(wire) == StatusCode::BAD_REQUEST;
        ErrorReport { body: self.json(wire), is_final }
    }
}

fn summary(body: &str) -> String {
    ProviderError::read(body).message.unwrap_or_else(|| prefix(body.trim(), 500).into())
}

/// Malformed JSON is blamed on the provider by default. Code that reads a request must use
/// [`ExchangeError::bad_request`] instead.
impl From<Malformed> for ExchangeError {
    fn from(cause: Malformed) -> Self {
        Self::bad_reply(cause)
    }
}

impl From<ReplyError> for ExchangeError {
    fn from(error: ReplyError) -> Self {
        match error {
            ReplyError::Reported(body) => {
                let status = StatusCode::from_u16(ProviderError::read(&body).likely_status());
                let status = status.unwrap_or(StatusCode::BAD_GATEWAY);
                Self::provider(status, &HeaderMap::new(), &body, true)
            }
            ReplyError::Malformed(cause) => Self::bad_reply(cause),
        }
    }
}

impl From<StoreError> for ExchangeError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Overtaken => Self::Overtaken,
            StoreError::Revoked => Self::new(
                StatusCode::UNAUTHORIZED,
                "unauthorized",
                format!("{error}. Use a valid key."),
            ),
            StoreError::Ended => Self::new(
                StatusCode::CONFLICT,
                "session_ended",
                format!("{error}. Start a new one."),
            ),
            _ => Self::store_failed(format!(
                "Checkrein's store failed, so nothing was released: {error}"
            )),
        }
    }
}
