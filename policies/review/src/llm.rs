//! The second tier: a model behind Chat Completions. It is not shown what the first tier said.

use checkrein_sdk::prelude::*;
use serde_json::{Value, json};

use crate::opinion::{AUTHORIZATION, Opinion, Question, RISK, Service};

pub const ENDPOINT: &str = "llm";
const MAX_PROSE_CHARS: usize = 2000;

const TASK: &str = "You review one operation that a coding agent wants to perform beyond its \
    sandbox. The user message is a JSON record of it. Answer with one JSON object that has exactly \
    the keys decision, authorization, risk, reason and saferAlternative. decision is allow, deny \
    or review. Choose allow only if it is authorized and its risk is known, and for a sensitive or \
    destructive operation only if the user asked for that very effect. Choose review if you are \
    not sure. reason is a sentence. saferAlternative is a sentence or null.";

/// The `llm` block.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Llm {
    /// The model's name at its endpoint.
    #[schemars(length(min = 1, max = 200))]
    model: String,
    /// How long to wait.
    #[schemars(range(min = 1, max = 60_000))]
    timeout_ms: u32,
}

impl Default for Llm {
    fn default() -> Self {
        Self { model: "mimo-v2.6-flash".into(), timeout_ms: 20_000 }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Review {
    decision: String,
    authorization: String,
    risk: String,
    reason: String,
    /// It may be null, and may not be missing.
    #[serde(deserialize_with = "Option::deserialize")]
    safer_alternative: Option<String>,
}

impl Llm {
    pub fn consult(&self, brief: &Value) -> Opinion {
        let explained = |Question { name, instructions, options }| {
            let options =
                options.iter().map(|(option, meaning)| format!("\n- {option}: {meaning}"));
            format!("\n\n{name}: {instructions}{}", options.collect::<String>())
        };
        let system = TASK.to_owned() + &[AUTHORIZATION, RISK].map(explained).concat();
        let request = json!({
            "model": self.model,
            "stream": false,
            "max_completion_tokens": 2048,
            "response_format": {"type": "json_object"},
            "messages": [
                {"role": "system", "content": system},
                {"role": "user", "content": brief.to_string()},
            ],
        });
        let service = Service {
            endpoint: ENDPOINT,
            path: "/chat/completions",
            timeout_ms: self.timeout_ms,
            max_reply_bytes: 128 << 10,
        };
        service.consult(&request, read)
    }
}

/// The prose is dropped: it could carry what the reviewer saw, or instructions, to the agent.
fn read(reply: &str) -> Option<Opinion> {
    let reply: Value = serde_json::from_str(reply).ok()?;
    let [choice] = reply["choices"].as_array()?.as_slice() else { return None };
    let (message, calls) = (&choice["message"], &choice["message"]["tool_calls"]);
    let is_plain = choice["finish_reason"] == "stop" && (calls.is_null() || *calls == json!([]));
    // Serde would also take a list for a struct.
    let content =
        message["content"].as_str().filter(|it| is_plain && it.trim_start().starts_with('{'))?;
    let review: Review = serde_json::from_str(content).ok()?;
    let mut prose = [&review.reason].into_iter().chain(&review.safer_alternative);
    prose.all(|text| text.chars().count() <= MAX_PROSE_CHARS).then_some(())?;

    let (authorization, risk) =
        (AUTHORIZATION.option(&review.authorization)?, RISK.option(&review.risk)?);
    match review.decision.as_str() {
        "allow" if authorization == "authorized" && risk != "unknown" => Some(Opinion::Allow),
        "deny" => Some(Opinion::Deny(format!("authorization {authorization}, risk {risk}"))),
        "review" => Some(Opinion::Unresolved("was not sure".into())),
        _ => None,
    }
}
