use checkrein_sdk::prelude::*;
use serde_json::Value;

use crate::tool_name;

/// Asks before the agent adds a policy to its session.
///
/// It asks at each call of `sys_add_policy`, also where that is an MCP server's tool
/// (`mcp__SERVER__sys_add_policy`). The question shows the new policy's name, its handler and all
/// its parameters. The tools of `agent.policy_tools` always have this gate, so attach it yourself
/// only for an agent that brings its own.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct AskOnAddPolicy {}

impl Policy for AskOnAddPolicy {
    const NAME: &str = "safety.ask_on_add_policy";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        if tool_name::without_server(&call) != "sys_add_policy" {
            return Ok(Verdict::Abstain);
        }
        let arguments: Value = call.arguments_as()?;
        let [name, handler] = ["name", "handler"]
            .map(|key| call.quote(arguments[key].as_str().unwrap_or("not given")));
        let parameters = match &arguments["factory_params"] {
            Value::Null => "none".into(),
            given => given.to_string(),
        };
        Ok(Verdict::ask(format!(
            "Adding a policy needs approval \
             (name: {name}, handler: {handler}, parameters: {parameters})."
        )))
    }
}
