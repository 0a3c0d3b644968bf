use std::collections::BTreeMap;

use checkrein_sdk::prelude::*;

use crate::gate::{restart, stop};

/// Stops the run at the first tool call beyond its budget. That call does not run.
///
/// A call that a later policy denies counts too. Tools that the model provider runs do not.
///
/// ```yaml
/// max_calls: 50
/// per_tool: {WebFetch: 5}
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ToolCallBudget {
    /// How many calls may follow the user's prompt. Null lifts this limit.
    #[schemars(range(min = 1, max = 10_000))]
    max_calls: Option<u32>,
    /// How many of them may be of one tool, by its name in any letter case.
    per_tool: BTreeMap<String, std::num::NonZeroU32>,
}

impl Default for ToolCallBudget {
    fn default() -> Self {
        Self { max_calls: Some(30), per_tool: BTreeMap::new() }
    }
}

#[derive(Default, Deserialize, Serialize)]
struct Used {
    all: u32,
    by_tool: BTreeMap<String, u32>,
}

const USED: State<Used> = State::new(Scope::Session, "used");

impl Policy for ToolCallBudget {
    const NAME: &str = "loop.tool_call_budget";
    const PHASES: &[Phase] = &[Phase::Request, Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        match self.max_calls.is_none() && self.per_tool.is_empty() {
            true => Err("it has no limit. Set `max_calls` or `per_tool`".into()),
            false => Ok(()),
        }
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(call) = event.tool_call() else { return restart(event, &USED) };
        if call.provider_side() {
            return Ok(Verdict::Abstain);
        }
        let (mut used, name) = (USED.get()?, call.name());
        if let Some(limit) = self.max_calls.filter(|limit| used.all >= *limit) {
            return stop(format!("The budget of {limit} tool calls is used up."));
        }
        used.all = used.all.saturating_add(1);
        for (tool, limit) in self.per_tool.iter().filter(|(it, _)| it.eq_ignore_ascii_case(&name)) {
            let count = used.by_tool.entry(tool.clone()).or_default();
            if *count >= limit.get() {
                return stop(format!("The budget of {limit} calls of {tool} is used up."));
            }
            *count += 1;
        }
        USED.set(&used)?;
        Ok(Verdict::Abstain)
    }
}
