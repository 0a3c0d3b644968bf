//! An example policy. It is not built in: a configuration loads it through `policy_modules`.

use checkrein_sdk::prelude::*;

/// Keeps the agent's file tools from changing the listed files.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ProtectedFiles {
    /// File names, without their folder.
    names: Vec<String>,
}

impl Policy for ProtectedFiles {
    const NAME: &str = "example.protected_files";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let Some(call) = event.tool_call().filter(|call| call.kind() == ToolKind::Write) else {
            return Ok(Verdict::Abstain);
        };
        for path in call.paths() {
            let name = path.rsplit('/').next().unwrap_or_default();
            if self.names.iter().any(|protected| protected == name) {
                return Ok(Verdict::deny(format!("{name} is protected. Change another file.")));
            }
        }
        Ok(Verdict::Abstain)
    }
}

export_policies!(ProtectedFiles);
