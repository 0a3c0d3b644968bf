//! The `approval.mode` policy.

mod findings;

use checkrein_sdk::prelude::*;
use checkrein_sdk::text::preview;

use self::findings::Severity;

/// Asks about tool calls, as often as a mode says. No model is called.
///
/// | The call | `strict` | `auto` | `smart` |
/// |---|---|---|---|
/// | Wipes a disk or a system folder, or is a fork bomb | DENY | DENY | DENY |
/// | Uses credentials, privileges or start-up files, or asks to leave the sandbox | ASK | ASK | ASK |
/// | Was allowed by an earlier policy of this level | ASK | | |
/// | Destroys, publishes, touches production, writes outside the workspace, or cannot be read | ASK | ASK | ASK |
/// | Fetches, installs, removes a file, reads outside the workspace, or is an MCP tool | ASK | ASK | |
/// | Anything else | ASK | | |
///
/// The first row that fits holds. `off` turns off this policy and nothing else. An approved request
/// to leave the sandbox gets a permit. `agent.approval_mode` attaches this policy last at the agent level.
///
/// ```yaml
/// mode: smart
/// ```
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ApprovalMode {
    /// How much to ask.
    mode: Mode,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "lowercase")]
enum Mode {
    Strict,
    Smart,
    #[default]
    Auto,
    Off,
}

impl Policy for ApprovalMode {
    const NAME: &str = "approval.mode";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        if self.mode == Mode::Off {
            return Ok(Verdict::Abstain);
        }
        let call = event.require_tool_call()?;
        let least = match self.mode {
            Mode::Strict => Severity::None,
            _ if context::is_allowed() => Severity::Guarded,
            Mode::Smart => Severity::Medium,
            Mode::Auto | Mode::Off => Severity::Low,
        };
        Ok(match findings::gravest(&call) {
            (Severity::Forbidden, what) => {
                Verdict::Deny(format!("This {what}, which is never allowed."))
            }
            (severity, what) if severity >= least => {
                // Only then does the question say that the call leaves the sandbox.
                if call.asks_for_rights() {
                    effects::permit();
                }
                Verdict::Ask(format!("This {what}: {}", subject(&call)))
            }
            _ => Verdict::Abstain,
        })
    }
}

fn subject(call: &Call) -> String {
    let whole = [call.scripts(), call.paths(), call.urls()].concat().join(" ");
    format!("{} {}", preview(&call.name()), preview(&whole)).trim_end().into()
}
