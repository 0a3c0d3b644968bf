use checkrein_sdk::ModelCall;
use checkrein_sdk::prelude::*;

use crate::complexity;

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

impl Policy for DenyTrivial {
    const NAME: &str = "routing.deny_trivial_to_expensive_model";
    const PHASES: &[Phase] = &[Phase::LlmRequest];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["expensive_models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let ModelCall { model, last_user_message, .. } = event.data()?;
        let message = last_user_message.trim();
        if message.is_empty() || !self.expensive_models.contains(&model) {
            return Ok(Verdict::Abstain);
        }
        if complexity::model_finds_simple(message, self.classification_prompt.as_deref())? {
            return Ok(Verdict::deny(format!(
                "This request is too simple for {model}. Send it to a cheaper model."
            )));
        }
        Ok(Verdict::Abstain)
    }
}
