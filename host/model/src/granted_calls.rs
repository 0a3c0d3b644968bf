//! What a policy may ask of models and servers, if its entry grants it.

use serde::{Deserialize, Serialize};

/// One message to a model.
#[derive(Clone, Debug, Serialize)]
pub struct Completion {
    /// The instructions.
    pub system: String,
    /// The message.
    pub user: String,
    /// The JSON Schema that the answer should fit.
    pub schema: Option<String>,
}

/// One request to a server.
#[derive(Clone, Debug, Serialize)]
pub struct HttpRequest {
    /// The method.
    pub method: String,
    /// The whole URL.
    pub url: String,
    /// The headers.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: String,
}

/// JSON for one of an entry's endpoints.
#[derive(Clone, Debug, Serialize)]
pub struct Post {
    /// The endpoint's name.
    pub endpoint: String,
    /// What follows its address.
    pub path: String,
    /// The JSON.
    pub body: String,
    /// How long to wait.
    pub timeout_ms: u32,
}

/// A server's answer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct HttpResponse {
    /// The status code.
    pub status: u16,
    /// The headers.
    pub headers: Vec<(String, String)>,
    /// The body.
    pub body: String,
}
