//! What a relay needs of a server.

use rmcp::ErrorData;
use rmcp::model::ErrorCode;
use serde_json::Value;
use tokio::sync::{broadcast, mpsc, oneshot};

/// Why a request has no result.
#[derive(Clone, Debug)]
pub struct Failure {
    /// The code of a JSON-RPC error, if the server itself answered with one.
    pub code: Option<i32>,
    /// The cause, for the client.
    pub message: String,
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self { code: None, message }
    }
}

impl From<ErrorData> for Failure {
    fn from(error: ErrorData) -> Self {
        Self { code: Some(error.code.0), message: error.message.into() }
    }
}

impl From<Failure> for ErrorData {
    fn from(Failure { code, message }: Failure) -> Self {
        Self::new(code.map_or(ErrorCode::INTERNAL_ERROR, ErrorCode), message, None)
    }
}

/// What a server sends while it works on a request. Each is a JSON-RPC message's `method` and `params`.
pub enum Inbound {
    /// It wants no answer.
    Notification(Value),
    /// It waits for this answer.
    Request(Value, oneshot::Sender<Result<Value, Failure>>),
}

/// Where the [`Inbound`] messages of one request go.
pub type Caller = mpsc::Sender<Inbound>;

/// An MCP server, with none of its own secrets in anything that it gives.
#[async_trait::async_trait]
pub trait Server: Send + Sync {
    /// Its `capabilities`, `serverInfo` and `instructions`.
    async fn describe(&self) -> Result<Value, Failure>;

    /// Answers a request. Dropping the future cancels it.
    async fn request(&self, method: &str, params: Value, caller: Caller) -> Result<Value, Failure>;

    /// The notifications that belong to no request.
    fn notifications(&self) -> Option<broadcast::Receiver<Value>> {
        None
    }
}
