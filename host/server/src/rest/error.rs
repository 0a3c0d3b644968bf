//! Refusals and failures, as JSON.

use std::fmt::Display;

use aide::generate::GenContext;
use aide::openapi::Operation;
use aide::{OperationOutput, openapi};
use axum::Json;
use axum::http::header::{CONTENT_LENGTH, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use checkrein_api::{ErrorBody, ErrorDetail, FieldProblem};
use checkrein_config::schema::Problem;
use checkrein_engine::{ChangeError, OpenError};
use checkrein_store::StoreError;

/// A route's refusal or failure. The fields after `status` are those of [`ErrorDetail`].
#[derive(Debug)]
pub struct ApiError {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
    pub field: Option<String>,
    pub problems: Vec<FieldProblem>,
}

impl ApiError {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        Self { status, code, message: message.into(), field: None, problems: Vec::new() }
    }

    pub fn invalid(field: &str, message: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_input", message.to_string()).at(field)
    }

    /// All the problems of a value that stands at `path` in the body.
    pub fn problems(path: &[&str], problems: &[Problem]) -> Self {
        let field = |problem: &Problem| {
            let keys = path.iter().copied().chain(problem.path.iter().map(String::as_str));
            Some(keys.collect::<Vec<_>>().join("."))
                .filter(|field| !field.is_empty())
                .unwrap_or("body".into())
        };
        let message = |problem: &Problem| format!("{}: {}", field(problem), problem.message);
        let messages: Vec<String> = problems.iter().take(20).map(message).collect();
        let error = Self::new(StatusCode::BAD_REQUEST, "invalid_input", messages.join(" "));
        let each = problems
            .iter()
            .take(20)
            .map(|it| FieldProblem { field: field(it), message: it.message.clone() });
        Self {
            field: problems.first().map(field),
            problems: each.filter(|_| problems.len() > 1).collect(),
            ..error
        }
    }

    pub fn unauthorized() -> Self {
        let message = "the request has no valid token. Send one as `Authorization: Bearer TOKEN` or as `x-api-key`. One that has expired or been revoked must be replaced.";
        Self::new(StatusCode::UNAUTHORIZED, "invalid_token", message)
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::new(StatusCode::FORBIDDEN, "forbidden", message)
    }

    /// Also the answer for what belongs to someone else, so that ids cannot be probed.
    pub fn not_found(what: &str) -> Self {
        Self::new(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("there is no such {what}. Check its id."),
        )
    }

    pub fn conflict(message: impl Display) -> Self {
        Self::new(StatusCode::CONFLICT, "conflict", message.to_string())
    }

    /// Refuses a change to something that the configuration sets.
    pub fn read_only(what: &str) -> Self {
        let message = format!("this {what} is the configuration's. Change it there.");
        Self::new(StatusCode::CONFLICT, "read_only", message)
    }

    pub fn internal(cause: impl Display) -> Self {
        tracing::error!("a request failed: {cause}");
        Self::new(
            StatusCode::INTERNAL_SERVER_ERROR,
            "internal",
            format!("{cause}. See the server's log."),
        )
    }

    /// Names the field at fault, in the message too.
    pub fn at(self, field: &str) -> Self {
        Self { message: format!("{field}: {}", self.message), field: Some(field.into()), ..self }
    }
}

/// A field at fault, and its remedy.
impl From<(&'static str, String)> for ApiError {
    fn from((field, remedy): (&'static str, String)) -> Self {
        Self::invalid(field, remedy)
    }
}

impl From<StoreError> for ApiError {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::Revoked => Self::unauthorized(),
            StoreError::Ended => OpenError::Ended.into(),
            StoreError::Overtaken => Self::conflict(format!("{error}.")),
            _ => Self { code: "store_failed", ..Self::internal(error) },
        }
    }
}

impl From<ChangeError> for ApiError {
    fn from(error: ChangeError) -> Self {
        match error {
            ChangeError::Invalid { problems, .. } => Self::problems(&[], &problems),
            ChangeError::Duplicate(_) => Self::conflict(error).at("name"),
            ChangeError::TooMany | ChangeError::InSession(..) => Self::conflict(error),
            ChangeError::Store(error) => error.into(),
        }
    }
}

impl From<OpenError> for ApiError {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::TooDeep => Self::invalid("parent", format!("{error}.")),
            OpenError::AliasTaken => Self::conflict(format!("{error}. Choose another.")).at("name"),
            OpenError::StillOpen => Self::conflict(format!("{error}. End it first.")).at("resume"),
            OpenError::Unknown => Self::not_found("session"),
            OpenError::Ended => Self {
                code: "session_ended",
                ..Self::conflict(format!("{error}. Start a new one."))
            },
            OpenError::Policies(ChangeError::Store(error)) | OpenError::Store(error) => {
                error.into()
            }
            OpenError::Policies(error) => {
                Self::conflict(format!("the session's policies cannot be attached: {error}"))
            }
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let Self { status, code, message, field, problems } = self;
        let challenge =
            (status == StatusCode::UNAUTHORIZED).then_some([(WWW_AUTHENTICATE, "Bearer")]);
        let error = ErrorDetail { code: code.into(), message, field, problems };
        (status, challenge, Json(ErrorBody { error })).into_response()
    }
}

impl OperationOutput for ApiError {
    type Inner = Self;

    fn inferred_responses(
        context: &mut GenContext,
        operation: &mut Operation,
    ) -> Vec<(Option<openapi::StatusCode>, openapi::Response)> {
        let response = Json::<ErrorBody>::operation_response(context, operation);
        response.map(|response| (None, response)).into_iter().collect()
    }
}

/// Gives the framework's own refusals, such as of a method or a query, the form of ours.
pub async fn as_json(response: Response) -> Response {
    let is_json =
        response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind == "application/json");
    if is_json || !response.status().is_client_error() {
        return response;
    }
    let (mut head, body) = response.into_parts();
    let said = axum::body::to_bytes(body, 4096).await.unwrap_or_default();
    let (code, message) = match head.status {
        StatusCode::METHOD_NOT_ALLOWED => (
            "method_not_allowed",
            "this route does not take that method. See /openapi.json.".into(),
        ),
        _ => ("invalid_input", format!("{}.", String::from_utf8_lossy(&said))),
    };
    head.headers.remove(CONTENT_LENGTH);
    head.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    let error = ApiError::new(head.status, code, message);
    Response::from_parts(head, error.into_response().into_body())
}
