use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;

/// Asks before every tool call that runs a command, reads a file or changes one.
///
/// It goes by the kind of tool, so it covers every agent's names for them. It asks each time, and
/// the question shows the first 80 characters of the command or of the first path. If that leaves
/// something out, it adds part of the call's digest, so that an approval for the session covers no
/// other call.
///
/// ```yaml
/// kinds: [shell, write]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AskOnOsTools {
    /// Which kinds of tool to ask about.
    #[schemars(length(min = 1))]
    kinds: Vec<OsTool>,
}

#[derive(Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum OsTool {
    Shell,
    Read,
    Write,
}

impl Default for AskOnOsTools {
    fn default() -> Self {
        Self { kinds: vec![OsTool::Shell, OsTool::Read, OsTool::Write] }
    }
}

impl Policy for AskOnOsTools {
    const NAME: &str = "safety.ask_on_os_tools";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        let (kind, action, subjects) = match call.kind() {
            ToolKind::Shell => (OsTool::Shell, "Running a command", call.scripts()),
            ToolKind::Read => (OsTool::Read, "Reading files", call.paths()),
            ToolKind::Write => (OsTool::Write, "Changing files", call.paths()),
            _ => return Ok(Verdict::Abstain),
        };
        if !self.kinds.contains(&kind) {
            return Ok(Verdict::Abstain);
        }
        let subject = call.quote_first(&subjects).unwrap_or_else(|| preview(&call.name()));
        let reason = format!("{action} needs approval: {subject}");
        Ok(match (kind, subjects.as_slice()) {
            (OsTool::Read, [path]) => {
                Verdict::ask_within(reason, &format!("every reading of `{path}`"))
            }
            (OsTool::Write, [path]) => {
                Verdict::ask_within(reason, &format!("every change to `{path}`"))
            }
            _ => Verdict::ask(reason),
        })
    }
}
