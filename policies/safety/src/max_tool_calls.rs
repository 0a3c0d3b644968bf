use checkrein_sdk::prelude::*;

/// Denies every tool call once a session has made `limit` of them under this entry. Calls from before
/// it was added are not counted.
///
/// The count never resets; for a limit over time, use `safety.rate_limit`. A call that a later
/// policy denies counts too, and one whose question is refused does not. Each child session has a
/// count of its own. Offering a provider's tool does not count, and is denied once the limit is reached.
///
/// ```yaml
/// limit: 250
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct MaxToolCalls {
    /// How many tool calls the session may make from then on.
    limit: u64,
}

impl Default for MaxToolCalls {
    fn default() -> Self {
        Self { limit: 100 }
    }
}

const CALLS: State<u64> = State::new(Scope::Session, "calls");

impl Policy for MaxToolCalls {
    const NAME: &str = "safety.max_tool_calls_per_session";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let calls = CALLS.get()?;
        if calls >= self.limit {
            return Ok(Verdict::deny(format!(
                "This session has reached its tool call limit of {}. \
                 Call no more tools; report what is done and what remains.",
                self.limit
            )));
        }
        if !event.require_tool_call()?.provider_side() {
            CALLS.set(&(calls + 1))?;
        }
        Ok(Verdict::Abstain)
    }
}
