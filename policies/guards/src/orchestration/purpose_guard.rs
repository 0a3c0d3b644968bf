use checkrein_sdk::prelude::*;
use serde_json::Value;

use super::SESSION_SEND;
use crate::verdict::prefaced;

/// Denies handing work to a sub-agent without one of the allowed purposes.
///
/// A call of `sys_session_send`, under any MCP prefix, must give its purpose as `args.purpose`.
/// Other tools that start a sub-agent may have no such argument, so they are judged only when they
/// give `args.purpose` or `purpose`.
///
/// ```yaml
/// allowed_purposes: [review, explore]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PurposeGuard {
    /// The purposes that may be given. Letter case counts.
    allowed_purposes: Option<Vec<String>>,
    /// Words to put before the reason of each denial.
    deny_reason: Option<String>,
}

impl Default for PurposeGuard {
    fn default() -> Self {
        Self { allowed_purposes: Some(usual_purposes()), deny_reason: None }
    }
}

fn usual_purposes() -> Vec<String> {
    ["implement", "review", "explore", "search"].map(String::from).into()
}

impl Policy for PurposeGuard {
    const NAME: &str = "orchestration.headless_subagent_purpose_guard";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["allowed_purposes"];
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let must_declare = call.name().rsplit("__").next() == Some(SESSION_SEND);
        if !must_declare && call.kind() != ToolKind::Spawn {
            return Ok(Verdict::Abstain);
        }
        let arguments: Value = call.arguments_as()?;
        let allowed = self.allowed_purposes.clone().unwrap_or_else(usual_purposes);
        let passes = match arguments["args"]
            .get("purpose")
            .or(arguments.get("purpose").filter(|_| !must_declare))
        {
            Some(purpose) => allowed.iter().any(|allowed| purpose == allowed),
            None => !must_declare,
        };
        if passes {
            return Ok(Verdict::Abstain);
        }
        let reason = format!(
            "This dispatch has no allowed purpose. Set args.purpose to one of [{}], or do the work yourself.",
            allowed.join(", ")
        );
        Ok(prefaced(Verdict::deny(reason), self.deny_reason.as_deref()))
    }
}
