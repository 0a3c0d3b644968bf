use checkrein_sdk::prelude::*;

use super::SESSION_SEND;

/// Limits how many sub-agents a session starts in one turn, and how deep sessions nest.
///
/// A dispatch is a call of any tool that starts a sub-agent, or of one in `dispatch_tools`. Denied
/// dispatches count too. Only a prompt from the user starts a new turn: a system prompt does not,
/// nor does a message that the agent wrote.
///
/// Depth is the number of a session's ancestors. An agent's built-in sub-agents are part of its own
/// session, so they share its count and add no depth.
///
/// ```yaml
/// max_dispatches_per_turn: 3
/// max_depth: 1
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SpawnBounds {
    /// How many dispatches a turn may make.
    max_dispatches_per_turn: u64,
    /// The exact names of more tools that count as dispatches.
    dispatch_tools: Option<Vec<String>>,
    /// How many levels of sub-agents may lie below the root session. A session at this depth may
    /// dispatch nothing.
    max_depth: u32,
}

impl Default for SpawnBounds {
    fn default() -> Self {
        Self {
            max_dispatches_per_turn: 5,
            dispatch_tools: Some(vec![SESSION_SEND.into()]),
            max_depth: 3,
        }
    }
}

const DISPATCHES: State<u64> = State::new(Scope::Session, "dispatches");

impl Policy for SpawnBounds {
    const NAME: &str = "orchestration.spawn_bounds";
    const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["dispatch_tools"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if event.phase() == Phase::Request {
            if event.is_user_prompt() {
                DISPATCHES.clear();
            }
            return Ok(Verdict::Abstain);
        }
        let call = event.require_tool_call()?;
        let listed = self.dispatch_tools.as_ref().is_some_and(|names| names.contains(&call.name()));
        if call.kind() != ToolKind::Spawn && !listed {
            return Ok(Verdict::Abstain);
        }
        let dispatches = DISPATCHES.get()?.saturating_add(1);
        DISPATCHES.set(&dispatches)?;
        Ok(if context::depth() >= self.max_depth {
            Verdict::deny(format!(
                "Sub-agents may nest to a depth of {}, which this session has reached. Do the work yourself.",
                self.max_depth
            ))
        } else if dispatches > self.max_dispatches_per_turn {
            Verdict::deny(format!(
                "This turn has reached its limit of {} sub-agent dispatches. Use the results that you have, or do the rest yourself.",
                self.max_dispatches_per_turn
            ))
        } else {
            Verdict::Abstain
        })
    }
}
