use checkrein_sdk::prelude::*;

use crate::tool_name;

/// Asks before the agent creates or changes a scheduled task, which would run with nobody watching.
///
/// It asks at each call of `sys_scheduled_task_create` and `sys_scheduled_task_update`, also where
/// they are an MCP server's tools. Listing and deleting tasks raise no question.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskOnScheduledTask {}

impl Policy for AskOnScheduledTask {
    const NAME: &str = "safety.ask_on_scheduled_task_change";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let change = match tool_name::without_server(&call).as_str() {
            "sys_scheduled_task_create" => "Creating",
            "sys_scheduled_task_update" => "Changing",
            _ => return Ok(Verdict::Abstain),
        };
        Ok(Verdict::ask(format!("{change} a scheduled task needs approval.")))
    }
}
