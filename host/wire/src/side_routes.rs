//! The routes that clients use beside calling a model: the list of models, and counting tokens. Each
//! answer has the fields of both OpenAI's and Anthropic's.

use checkrein_model::ModelFacts;
use serde_json::{Value, json};

use crate::{Wire, gemini};

/// The path of the list of models. One model's is under it.
pub const MODELS: &str = "/v1/models";

/// The paths at which a request's tokens are counted.
pub const COUNTS: [&str; 2] = ["/v1/messages/count_tokens", "/v1/responses/input_tokens"];

/// The method, path and summary of each of these routes, as a manual shows them.
pub const SUMMARIES: [(&str, &str, &str); 5] = [
    ("get", MODELS, "List the models"),
    ("get", "/v1/models/{id}", "Read a model"),
    ("post", COUNTS[0], "Estimate a request's tokens"),
    ("post", COUNTS[1], "Estimate a request's tokens"),
    ("post", "/v1beta/models/{id}:countTokens", "Estimate a request's tokens"),
];

/// Whether a path is one of [`COUNTS`], or one that names a model whose tokens are to be counted.
pub fn is_count(path: &str) -> bool {
    COUNTS.contains(&path)
        || gemini::split_path(path).is_some_and(|(_, method)| method == gemini::COUNT)
}

/// A route's path without its version. One that would then look like another wire's begins with its wire's name.
pub fn unversioned(path: &str) -> String {
    path.replacen("/v1beta", "/gemini", 1).trim_start_matches("/v1").into()
}

/// The wire whose errors have all the fields of those on the other wires.
pub const ERROR_FORM: Wire = Wire::Messages;

/// One model. The catalog has no release dates, so each is given as the epoch.
pub fn model(id: &str, name: &str, provider: &str, facts: &ModelFacts) -> Value {
    json!({
        "id": id,
        "object": "model",
        "type": "model",
        "display_name": name,
        "owned_by": provider,
        "created": 0,
        "created_at": "1970-01-01T00:00:00Z",
        "max_input_tokens": facts.context_window,
        "max_tokens": facts.max_output_tokens,
    })
}

/// A list of what [`model`] gives. It always has one page.
pub fn model_list(models: &[Value]) -> Value {
    let [first, last] = [models.first(), models.last()].map(|model| model.map(|it| &it["id"]));
    json!({"object": "list", "data": models, "has_more": false, "first_id": first, "last_id": last})
}

/// The answer to a request to count tokens.
pub fn token_count(wire: Wire, tokens: u64) -> Value {
    match wire {
        Wire::Gemini => json!({"totalTokens": tokens}),
        _ => json!({"object": "response.input_tokens", "input_tokens": tokens}),
    }
}
