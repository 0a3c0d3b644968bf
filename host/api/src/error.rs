//! The body of a refusal or a failure.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A refusal or a failure. Nothing has changed.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ErrorBody {
    pub error: ErrorDetail,
}

/// What went wrong.
#[derive(Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "ApiError")]
pub struct ErrorDetail {
    /// A name for the kind of error, which does not change.
    pub code: String,
    /// The cause and the remedy.
    pub message: String,
    /// The field at fault, as a dotted path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Each field at fault with its own message, if there are several.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub problems: Vec<FieldProblem>,
}

/// What is wrong with one field.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct FieldProblem {
    pub field: String,
    pub message: String,
}
