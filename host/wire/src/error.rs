//! Errors as providers send them, and as clients take them.

use checkrein_model::json::Malformed;
use serde_json::{Value, json};

use crate::Wire;

const CONTEXT_FULL: &str = "context_length_exceeded";
/// How Anthropic says that, and so how Claude Code learns it.
const TOO_LONG: &str = "prompt is too long";

/// The codes, types and statuses that providers give, in lower case, in the order in which they count.
const LABELS: [(Cause, &str); 7] = [
    (Cause::ContextFull, "context_length_exceeded exceed_context_size_error"),
    (
        Cause::OutOfQuota,
        "insufficient_quota insufficient_balance billing_error billing_hard_limit_reached \
         billing_not_active exceeded_current_quota_error",
    ),
    (Cause::StaleReasoning, "invalid_encrypted_content"),
    (
        Cause::RateLimited,
        "rate_limit_error rate_limit_exceeded resource_exhausted throttlingexception slow_down",
    ),
    (
        Cause::Unauthorised,
        "authentication_error permission_error unauthenticated permission_denied",
    ),
    (
        Cause::Request,
        "invalid_request_error invalid_prompt content_filter invalid_argument validationexception",
    ),
    (
        Cause::Temporary,
        "api_error server_error internal_error internal_server_error overloaded_error timeout_error \
         timeout server_is_overloaded service_unavailable_error unavailable internal deadline_exceeded \
         internalserverexception serviceunavailableexception modelstreamerrorexception \
         modeltimeoutexception vector_store_timeout",
    ),
];

/// Anthropic, Bedrock, Gemini and vLLM have no code for a full context, and say it in these words.
const CONTEXT_FULL_PHRASES: [&str; 5] = [
    TOO_LONG,
    "input is too long",
    "exceeds the maximum number of tokens",
    "maximum context length",
    "exceeds the context window",
];

/// What a provider's error comes of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    ContextFull,
    OutOfQuota,
    /// The history holds reasoning that another account or vendor encrypted.
    StaleReasoning,
    RateLimited,
    Unauthorised,
    /// The request, in some other way.
    Request,
    Temporary,
    /// It has a code that is not known, as each of a vendor's own policies has.
    Other,
    /// It has no code at all.
    Unsaid,
}

/// An error's body, in any provider's form.
pub struct ProviderError {
    pub cause: Cause,
    pub message: Option<String>,
    code: Option<String>,
    /// The HTTP status that it names.
    status: Option<u16>,
    /// Whether its message is where clients look for it.
    has_usual_form: bool,
}

impl ProviderError {
    pub fn read(body: &str) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let json = if json.is_array() { &json[0] } else { &json };
        let error = [&json["error"], &json["response"]["error"]]
            .into_iter()
            .find(|it| it.is_object())
            .unwrap_or(json);
        let named =
            [&error["code"], &error["details"][0]["reason"], &error["type"], &error["status"]];
        let labels =
            named.iter().filter_map(|it| it.as_str()).filter(|it| !matches!(*it, "" | "error"));
        let labels = Vec::from_iter(labels.filter(|it| it.parse::<u16>().is_err()));
        let texts = [&error["message"], &error["Message"], &json["error"]];
        let message = texts.iter().find_map(|it| it.as_str());
        let is_full = |message: &str| {
            CONTEXT_FULL_PHRASES.iter().any(|it| message.to_ascii_lowercase().contains(it))
        };
        let has = |known: &str| {
            known
                .split_ascii_whitespace()
                .any(|it| labels.iter().any(|own| own.eq_ignore_ascii_case(it)))
        };
        let unknown = if labels.is_empty() { Cause::Unsaid } else { Cause::Other };
        let statuses =
            [&error["code"], &error["status_code"]].into_iter().filter_map(Value::as_u64);
        Self {
            cause: match message.is_some_and(is_full) {
                true => Cause::ContextFull,
                false => LABELS.iter().find(|(_, known)| has(known)).map_or(unknown, |it| it.0),
            },
            message: message.map(String::from),
            code: labels.first().map(|it| (*it).into()),
            status: statuses.filter(|it| (400..600).contains(it)).map(|it| it as u16).next(),
            has_usual_form: !body.starts_with('[') && json["error"]["message"].is_string(),
        }
    }

    /// Whether a client on the provider's own wire can read it as it is. Google's SDKs need its status too.
    pub fn is_usual(&self, wire: Wire) -> bool {
        self.has_usual_form && (wire != Wire::Gemini || self.status.is_some())
    }

    /// The status for an error that came inside a reply, and so with none of its own.
    pub fn likely_status(&self) -> u16 {
        self.status.unwrap_or(match self.cause {
            Cause::ContextFull | Cause::StaleReasoning | Cause::Request | Cause::Other => 400,
            Cause::Unauthorised => 403,
            Cause::OutOfQuota | Cause::RateLimited => 429,
            Cause::Temporary | Cause::Unsaid => 502,
        })
    }

    /// Its body for a client on another wire, who must still learn that its context is full.
    pub fn translated(&self, client: Wire, status: u16) -> Option<String> {
        let message = self.message.as_deref()?;
        Some(match self.cause {
            Cause::ContextFull if client == Wire::Messages && !message.starts_with(TOO_LONG) => {
                client.error_body(status, CONTEXT_FULL, &format!("{TOO_LONG}: {message}"))
            }
            Cause::ContextFull => client.error_body(status, CONTEXT_FULL, message),
            _ => {
                client.error_body(status, self.code.as_deref().unwrap_or("provider_error"), message)
            }
        })
    }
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
            Self::Responses | Self::Gemini => 400,
        }
    }

    /// Whether a client that streams expects an error of this cause as an event. Codex looks for
    /// a full context nowhere else.
    pub fn reports_in_stream(self, cause: Cause) -> bool {
        self == Self::Responses
            && matches!(
                cause,
                Cause::ContextFull | Cause::OutOfQuota | Cause::Request | Cause::Other
            )
    }

    /// The body of an error.
    pub fn error_body(self, status: u16, code: &str, message: &str) -> String {
        let (kind, googles) = match status {
            401 => ("authentication_error", "UNAUTHENTICATED"),
            404 => ("not_found_error", "NOT_FOUND"),
            413 => ("request_too_large", "INVALID_ARGUMENT"),
            429 => ("rate_limit_error", "RESOURCE_EXHAUSTED"),
            400..500 => ("invalid_request_error", "INVALID_ARGUMENT"),
            _ => ("api_error", "UNAVAILABLE"),
        };
        let error = json!({"type": kind, "code": code, "message": message});
        match self {
            Self::Chat | Self::Responses => json!({"error": error}),
            Self::Messages => json!({"type": "error", "error": error}),
            Self::Gemini => {
                let details = json!([{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": code}]);
                json!({"error": {"code": status, "message": message, "status": googles, "details": details}})
            }
        }
        .to_string()
    }
}
