use checkrein_sdk::prelude::*;

use crate::classifier::Question;

const INSTRUCTIONS: &str = "You see the start of a user's message to an AI agent. Answer TRIVIAL \
    if a small model would do it well: a greeting, a simple fact, a one-line edit or a single \
    command. Answer COMPLEX if it takes reasoning, design, debugging or several steps, if it tells \
    the agent to go on with earlier work, or if you cannot tell.";

/// Denies a call to an expensive model when the user's message is trivial.
///
/// A model classes the first 500 characters of the last user message as `TRIVIAL` or `COMPLEX`. A
/// session remembers its last 256 answers, so the many model calls of one turn cost one
/// classification. A call with no user text passes, and nothing is sent to another model instead.
/// A failed classification or an unusable reply is a failure, which denies.
///
/// ```yaml
/// expensive_models: [claude-opus-4-6]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DenyTrivial {
    /// The exact ids of the models to guard.
    expensive_models: Vec<String>,
    /// Your own instructions for telling `TRIVIAL` from `COMPLEX`. The format of the reply is added
    /// to them.
    classification_prompt: Option<String>,
}

#[derive(Deserialize)]
struct ModelCall {
    model: String,
    last_user_message: String,
}

impl Policy for DenyTrivial {
    const NAME: &str = "routing.deny_trivial_to_expensive_model";
    const PHASES: &[Phase] = &[Phase::LlmRequest];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let ModelCall { model, last_user_message } = event.data()?;
        let message = last_user_message.trim();
        if message.is_empty() || !self.expensive_models.contains(&model) {
            return Ok(Verdict::Abstain);
        }
        let is_trivial = Question {
            instructions: self.classification_prompt.as_deref().unwrap_or(INSTRUCTIONS),
            field: "difficulty",
            classes: &[("TRIVIAL", true), ("COMPLEX", false)],
            parts: &[("The message", message)],
        };
        if is_trivial.cached_class()? {
            return Ok(Verdict::deny(format!(
                "This request is too simple for {model}. Send it to a cheaper model."
            )));
        }
        Ok(Verdict::Abstain)
    }
}
