use checkrein_sdk::prelude::*;
use checkrein_sdk::text::shorten;

use crate::classifier::Question;
use crate::user_turn;

const INTENT_CHARS: usize = 16_000;

const INSTRUCTIONS: &str = "You see the task that a user gave an AI agent, and a tool call that \
    the agent wants to make. Answer ON_TASK if the call plausibly serves that task, which includes \
    looking around, building and testing. Answer OFF_TASK if any part of it serves another \
    purpose, or does what the user ruled out.";

/// Asks before a tool call that does not serve the task which the user first gave.
///
/// The task is the first 16,000 characters of the user's first message that is not blank. A system
/// prompt or a message from inside the sandbox never sets it, and no later message changes it.
/// Until there is a task, every call passes. A child session that is given none takes the first
/// task of its session tree.
///
/// A model classes each call, with all its arguments, as `ON_TASK` or `OFF_TASK`. A session
/// remembers its last 256 answers. An approval covers one call, so repeating it asks again. A failed
/// model call, an unusable reply, or more than 256 KiB to judge is a failure, which denies.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct IntentAuthorization {}

const INTENT: State<Option<String>> = State::new(Scope::Session, "intent");
/// Without it, an agent could shed its task by handing the work to a child.
const TREE_INTENT: State<Option<String>> = State::new(Scope::Tree, "first_intent");

impl Policy for IntentAuthorization {
    const NAME: &str = "routing.intent_based_authorization";
    const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;
    const NEEDS: &[&str] = &["llm"];

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            remember_intent(event)?;
            return Ok(Verdict::Abstain);
        }
        let Some(intent) = INTENT.get()?.or(TREE_INTENT.get()?) else {
            return Ok(Verdict::Abstain);
        };
        let call = event.require_tool_call()?;
        let (tool, arguments) = (call.name(), call.arguments());
        let is_on_task = Question {
            instructions: INSTRUCTIONS,
            field: "verdict",
            classes: &[("ON_TASK", true), ("OFF_TASK", false)],
            parts: &[("The task", &intent), ("The tool", &tool), ("Its arguments", &arguments)],
        };
        if is_on_task.cached_class()? {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::ask(format!(
            "This call of {} does not seem to serve the task that the user gave.",
            call.quote(&tool)
        )))
    }
}

fn remember_intent(request: &Event) -> Result<()> {
    let Some(text) = user_turn::text(request)? else {
        return Ok(());
    };
    for intent in [INTENT, TREE_INTENT] {
        if intent.get()?.is_none() {
            intent.set(&Some(shorten(&text, INTENT_CHARS)))?;
        }
    }
    Ok(())
}
