use checkrein_sdk::prelude::*;

use crate::wildcard;

/// Denies every request to a model that is not listed. A team's `models` is short for this.
///
/// It also judges a model that another policy or a fallback puts in, and one that a provider's own
/// tool would consult. Names are compared in any letter case and without their provider.
///
/// ```yaml
/// models: [claude-sonnet-*, claude-haiku-*]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AllowedModels {
    /// The names, in which `*` stands for any characters.
    #[schemars(length(min = 1))]
    models: Vec<String>,
}

#[derive(Deserialize)]
struct ToolDefinition {
    model: Option<String>,
}

impl Policy for AllowedModels {
    const NAME: &str = "models.allow_only";
    const PHASES: &[Phase] = &[Phase::LlmRequest, Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let model = match event.tool_call() {
            None => context::model().unwrap_or_default(),
            Some(call) if call.provider_side() => match serde_json::from_str(&call.arguments())? {
                ToolDefinition { model: Some(model) } => model,
                ToolDefinition { model: None } => return Ok(Verdict::Abstain),
            },
            Some(_) => return Ok(Verdict::Abstain),
        };
        let name = bare(&model);
        if self.models.iter().any(|pattern| wildcard::matches(&bare(pattern), &name)) {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::deny(format!(
            "The model `{model}` is not allowed. Switch to one of: {}.",
            self.models.join(", ")
        )))
    }
}

fn bare(model: &str) -> String {
    model.rsplit('/').next().unwrap_or(model).trim().to_ascii_lowercase()
}
