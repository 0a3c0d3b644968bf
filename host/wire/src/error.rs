//! Errors as providers send them, and as clients take them.

use checkrein_model::json::Malformed;
use serde_json::{Value, json};

use crate::Wire;

/// Codes and types with which providers say that the account has run out.
const OUT_OF_QUOTA: [&str; 6] = [
    "insufficient_quota",
    "insufficient_balance",
    "billing_error",
    "billing_hard_limit_reached",
    "billing_not_active",
    "exceeded_current_quota_error",
];

/// Codes and types with which providers blame the request. Inside a stream there is no status to say so.
const REQUEST_AT_FAULT: [&str; 6] = [
    "invalid_request_error",
    "invalid_prompt",
    "context_length_exceeded",
    "content_filter",
    "authentication_error",
    "permission_error",
];

/// Whether an error's body says that the account has run out.
pub fn is_out_of_quota(body: &str) -> bool {
    has_code_or_type(body, &OUT_OF_QUOTA)
}

/// Whether an error's body blames the request.
pub fn blames_the_request(body: &str) -> bool {
    has_code_or_type(body, &REQUEST_AT_FAULT)
}

fn has_code_or_type(body: &str, words: &[&str]) -> bool {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let errors = [&json["error"], &json["response"]["error"], &json];
    let mut labels = errors.into_iter().flat_map(|error| [&error["code"], &error["type"]]);
    labels.any(|word| word.as_str().is_some_and(|word| words.contains(&word)))
}

/// The message in an error's body, if the body has the form that clients expect.
pub fn error_message(body: &str) -> Option<String> {
    serde_json::from_str::<Value>(body).ok()?["error"]["message"].as_str().map(String::from)
}

/// Why a provider's reply cannot be passed on.
#[derive(Debug)]
pub enum ReplyError {
    /// It holds this error, although its status was a success.
    Reported(String),
    /// It is not what the wire allows.
    Malformed(Malformed),
}

impl ReplyError {
    pub(crate) fn malformed(cause: &str) -> Self {
        Self::Malformed(Malformed::new(cause))
    }
}

impl From<Malformed> for ReplyError {
    fn from(cause: Malformed) -> Self {
        Self::Malformed(cause)
    }
}

/// An error for a client.
pub struct ErrorReport {
    /// JSON in the form of the client's wire.
    pub body: String,
    /// Whether sending the same request again could not help.
    pub is_final: bool,
}

impl Wire {
    /// The status of a policy's refusal, on which every known agent of the wire stops and shows the message.
    pub fn refusal_status(self) -> u16 {
        match self {
            Self::Chat | Self::Messages => 402,
            Self::Responses => 400,
        }
    }

    /// The body of one of the gateway's own errors.
    pub fn error_body(self, status: u16, code: &str, message: &str) -> String {
        let kind = match status {
            401 => "authentication_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            400..500 => "invalid_request_error",
            _ => "api_error",
        };
        let error = json!({"type": kind, "code": code, "message": message});
        match self {
            Self::Chat | Self::Responses => json!({"error": error}).to_string(),
            Self::Messages => json!({"type": "error", "error": error}).to_string(),
        }
    }
}
