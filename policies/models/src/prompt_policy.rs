use checkrein_sdk::prelude::*;
use serde_json::Value;

use crate::classifier::Question;

/// Has a model judge each event by a rule written in plain language.
///
/// The model sees the rule, the kind of event, its origin and its data, and for a tool result also
/// the call. It answers `allow`, `ask` or `deny`. Its `allow` is an abstention, so text that talks
/// the model round cannot skip another policy. Its reason is cut to 300 characters.
///
/// Each event in `phases` costs one model call, so list only those that the rule is about. A failed
/// call, an unusable reply, or an event of more than 256 KiB is a failure, which denies. A model
/// can be misled: use this beside exact rules, not in place of them.
///
/// ```yaml
/// prompt: Deny any command that changes a production database. Ask if you cannot tell.
/// phases: [tool_call]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromptPolicy {
    /// The rule.
    prompt: String,
    /// The reason for every ASK and DENY, in place of the model's.
    reason: Option<String>,
    /// The events to judge.
    #[serde(default = "every_phase")]
    #[schemars(length(min = 1))]
    phases: Vec<Phase>,
}

fn every_phase() -> Vec<Phase> {
    PromptPolicy::PHASES.to_vec()
}

#[derive(Clone, Copy)]
enum Action {
    Allow,
    Ask,
    Deny,
}

impl Policy for PromptPolicy {
    const NAME: &str = "prompt.prompt_policy";
    const PHASES: &[Phase] = &[
        Phase::Request,
        Phase::Response,
        Phase::ToolCall,
        Phase::ToolResult,
        Phase::LlmRequest,
        Phase::LlmResponse,
    ];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn check(&self) -> Result<()> {
        if self.prompt.trim().is_empty() {
            return Err("`prompt` is blank. Write the rule there".into());
        }
        match self.phases.iter().find(|phase| !Self::PHASES.contains(phase)) {
            Some(phase) => {
                Err(format!("`phases` cannot hold `{}`. Remove it", phase.name()).into())
            }
            None => Ok(()),
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if !self.phases.contains(&event.phase()) {
            return Ok(Verdict::Abstain);
        }
        let origin = if event.origin() == Origin::User { "the user" } else { "the agent's side" };
        let instructions = format!(
            "You enforce one rule on an AI agent. Answer deny if the event breaks it, ask if it \
             calls for a person's approval, and allow otherwise. In a refusal, say what to try \
             instead.\n\nThe rule:\n{}\n\nThe event is of type {} and comes from {origin}.",
            self.prompt,
            event.phase().name(),
        );
        let data = event.data::<Value>()?.to_string();
        let answered = event.tool_call().filter(|_| event.phase() == Phase::ToolResult);
        let answered = answered.map(|call| format!("{} {}", call.name(), call.arguments()));
        let mut parts = vec![("The event's data", data.as_str())];
        parts.extend(answered.as_deref().map(|call| ("The tool call that it answers", call)));

        let question = Question {
            instructions: &instructions,
            field: "action",
            classes: &[("allow", Action::Allow), ("ask", Action::Ask), ("deny", Action::Deny)],
            parts: &parts,
        };
        let answer = question.answer()?;
        let reason = self.reason.clone().filter(|reason| !reason.is_empty()).or(answer.reason);
        let reason = reason.unwrap_or_else(|| {
            "A model judged this to be against a rule. Try another way, or ask the user.".into()
        });
        Ok(match answer.class {
            Action::Allow => Verdict::Abstain,
            Action::Ask => Verdict::Ask(reason),
            Action::Deny => Verdict::Deny(reason),
        })
    }
}
