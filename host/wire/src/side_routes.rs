//! The routes that clients use beside calling a model: the list of models, and counting tokens. Each
//! answer has the fields of both OpenAI's and Anthropic's.

use checkrein_model::ModelFacts;
use serde_json::{Value, json};

use crate::{Wire, gemini};

/// The path of the list of models. One model's is under it.
pub const MODELS: &str = "/v1/models";

/// The paths at which a request's tokens are counted.
pub const COUNTS: [&str; 2] = ["/v1/messages/count_tokens", "/v1/responses/input_tokens"];

/// Gemini's path for that, as a manual shows it.
pub const GEMINI_COUNT: &str = "/v1beta/models/{id}:countTokens";

/// Whether a path is one at which Gemini's clients count tokens.
pub fn is_gemini_count(path: &str) -> bool {
    gemini::split_path(path).is_some_and(|(_, method)| method == gemini::COUNT)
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
