//! Why an exchange ended without a reply, and how each wire says so.

use std::fmt::Display;

use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use checkrein_engine::StoreError;
use checkrein_model::{Objection, Secret, Wire, prefix};
use serde_json::{Value, json};

use crate::RouteError;
use crate::json::Malformed;
use crate::provider::is_spent;

pub const SHOULD_RETRY: &str = "x-should-retry";
const RETRY_HEADERS: [&str; 3] = ["retry-after", "retry-after-ms", SHOULD_RETRY];

/// An error for the client.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// A policy refused the request.
    #[error("{0}")]
    Refused(Objection),
    /// A cap has no room for the request, and names a model to try instead.
    #[error("{objection}")]
    Unaffordable { objection: Objection, otherwise: String },
    /// Another process has changed what the judgements were made on, so they are made again.
    #[error("another process changed the session meanwhile. Try again.")]
    Overtaken,
    /// The gateway's own error.
    #[error("{message}")]
    Gateway { status: StatusCode, code: &'static str, message: String },
    /// The provider's own error.
    #[error("the provider reported an error ({status}): {}", summary(body))]
    Provider { status: StatusCode, headers: Box<HeaderMap>, body: String },
}

impl Failure {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self::Gateway { status, code, message: message.into() }
    }

    pub fn bad_request(cause: impl Display) -> Self {
        let message = format!("the request cannot be judged: {cause}. Mend it and send it again.");
        Self::new(StatusCode::BAD_REQUEST, "invalid_request", message)
    }

    /// A field, block or item of a request or a reply that the gateway does not understand.
    pub fn not_understood(name: &str, provider: &str, is_in_reply: bool) -> Self {
        let (holder, status, code) = match is_in_reply {
            true => ("the provider's reply", StatusCode::BAD_GATEWAY, "bad_provider_reply"),
            false => ("the request", StatusCode::BAD_REQUEST, "invalid_request"),
        };
        let message = format!(
            "{holder} holds `{}`, which Checkrein does not understand. It could carry an action or \
             a history that no policy would see. Do without it, or list it in `pass_through` of the \
             provider `{provider}` if it is harmless.",
            prefix(name, 100).escape_debug()
        );
        Self::new(status, code, message)
    }

    pub fn bad_reply(cause: impl Display) -> Self {
        let message = format!(
            "the provider's reply cannot be used: {cause}. Try again, and check the provider's \
             `kind` and `base_url`."
        );
        Self::new(StatusCode::BAD_GATEWAY, "bad_provider_reply", message)
    }

    pub fn store_failed(message: String) -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "store_failed", message)
    }

    /// A provider's error status, with the headers that tell a client when to try again.
    pub fn from_provider(status: StatusCode, all: &HeaderMap, body: &str) -> Self {
        let advice = all.iter().filter(|(name, _)| RETRY_HEADERS.contains(&name.as_str()));
        let mut headers: HeaderMap =
            advice.map(|(name, value)| (name.clone(), value.clone())).collect();
        // The agent would renew its own token and try again, but the key at fault is the host's.
        // Nor does waiting refill a quota.
        if matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) || is_spent(body) {
            headers.insert(SHOULD_RETRY, HeaderValue::from_static("false"));
        }
        // Writing the JSON again undoes any escapes that would hide a key from `scrubbed`.
        let body = serde_json::from_str::<Value>(body).map_or(body.into(), |json| json.to_string());
        Self::Provider { status, headers: Box::new(headers), body }
    }

    /// An error that a provider sent under the status 200.
    pub fn inside_reply(body: &str) -> Self {
        Self::from_provider(StatusCode::BAD_GATEWAY, &HeaderMap::new(), body)
    }

    /// The same failure without a key that the provider may have echoed.
    pub fn scrubbed(mut self, key: &Secret) -> Self {
        if let Self::Gateway { message: text, .. } | Self::Provider { body: text, .. } = &mut self {
            *text = key.scrub(text);
        }
        self
    }

    fn status(&self, wire: Wire) -> StatusCode {
        match self {
            // The statuses on which every known agent of the wire stops and shows the message.
            Self::Refused(_) | Self::Unaffordable { .. } if wire == Wire::Responses => {
                StatusCode::BAD_REQUEST
            }
            Self::Refused(_) | Self::Unaffordable { .. } => StatusCode::PAYMENT_REQUIRED,
            Self::Overtaken => StatusCode::SERVICE_UNAVAILABLE,
            Self::Gateway { status, .. } | Self::Provider { status, .. } => *status,
        }
    }

    /// The failure as the body of an error.
    pub fn json(&self, wire: Wire) -> String {
        let code = match self {
            Self::Refused(_) | Self::Unaffordable { .. } => "policy_denied",
            Self::Overtaken => "overtaken",
            Self::Gateway { code, .. } => code,
            Self::Provider { body, .. } if own_message(body).is_some() => return body.clone(),
            Self::Provider { .. } => "provider_error",
        };
        let kind = match self.status(wire).as_u16() {
            401 => "authentication_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => "api_error",
        };
        let error = json!({"type": kind, "code": code, "message": self.to_string()});
        match wire {
            Wire::Chat | Wire::Responses => json!({"error": error}).to_string(),
            Wire::Messages => json!({"type": "error", "error": error}).to_string(),
        }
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

    /// Whether sending the same request again could not help.
    pub fn is_final(&self, wire: Wire) -> bool {
        !matches!(self, Self::Provider { .. }) && self.status(wire) == StatusCode::BAD_REQUEST
    }
}

fn own_message(body: &str) -> Option<String> {
    serde_json::from_str::<Value>(body).ok()?["error"]["message"].as_str().map(String::from)
}

fn summary(body: &str) -> String {
    own_message(body).unwrap_or_else(|| prefix(body.trim(), 500).into())
}

/// Requests are read in one place, which says so itself. All other JSON is the provider's.
impl From<Malformed> for Failure {
    fn from(cause: Malformed) -> Self {
        Self::bad_reply(cause)
    }
}

impl From<RouteError> for Failure {
    fn from(error: RouteError) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "no_route", error.to_string())
    }
}

impl From<StoreError> for Failure {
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
