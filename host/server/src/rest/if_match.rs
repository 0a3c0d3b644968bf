//! The header with which a caller says what they mean to change.

use std::convert::Infallible;

use aide::OperationInput;
use aide::generate::GenContext;
use aide::openapi::Operation;
use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::header::IF_MATCH;
use axum::http::request::Parts;

use super::ApiError;

/// The `version` that the caller last read. Without the header, any will do.
pub struct IfMatch(Option<String>);

impl IfMatch {
    pub fn check(&self, version: &str) -> Result<(), ApiError> {
        if self.0.as_ref().is_none_or(|expected| expected == version || expected == "*") {
            return Ok(());
        }
        let message =
            "someone has changed this since you read it. Read it again, and repeat your change.";
        Err(ApiError::new(StatusCode::PRECONDITION_FAILED, "changed", message))
    }
}

impl<S: Sync> FromRequestParts<S> for IfMatch {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let value = parts.headers.get(IF_MATCH).map(|it| String::from_utf8_lossy(it.as_bytes()));
        Ok(Self(value.map(|it| it.trim_matches('"').into())))
    }
}

impl OperationInput for IfMatch {
    fn operation_input(_: &mut GenContext, operation: &mut Operation) {
        operation.description =
            Some("With `If-Match: \"VERSION\"`, it is refused with 412 unless that is still its `version`.".into());
    }
}
