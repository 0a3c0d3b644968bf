use std::collections::VecDeque;

use checkrein_sdk::prelude::*;

use crate::bounds::keep_last;
use crate::escalation::Escalation;
use crate::tool_failure::is_failure;

/// Steps in when an agent's tool calls keep failing.
///
/// It objects to a tool result when the last `consecutive_threshold` results all failed, or when
/// there have been `window` results and at least `window_error_rate` of the last `window` failed.
/// It uses no model. A result has failed if it:
///
/// - opens with an error in any letter case, such as `Error:`, `fatal:`, `Permission denied`, a
///   Python traceback, `<tool_use_error>` or a shell's `command not found`;
/// - gives an exit status other than 0 on its first or last line, or in a header above `Output:`;
/// - is a JSON object with an `error` that is not null, false, 0 or empty, with `isError` true, with
///   `success` false, or with an `exit_code` other than 0.
///
/// A result that is asked about is counted only if it is approved.
///
/// ```yaml
/// consecutive_threshold: 4
/// window: 20
/// window_error_rate: 0.7
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DetectThrashing {
    /// How many failures in a row are too many. 0 turns this test off.
    #[schemars(range(max = 10_000))]
    consecutive_threshold: usize,
    /// How many results the rate is taken over. 0 counts as 1.
    #[schemars(range(max = 10_000))]
    window: usize,
    /// What share of failures in the window is too high. 0 turns this test off.
    #[schemars(range(min = 0, max = 1))]
    window_error_rate: f64,
    /// `ASK` or `DENY`, in any letter case. Any other word asks.
    action: Escalation,
}

impl Default for DetectThrashing {
    fn default() -> Self {
        Self {
            consecutive_threshold: 5,
            window: 10,
            window_error_rate: 0.8,
            action: Escalation::default(),
        }
    }
}

/// Whether each recent result failed, oldest first.
const FAILED: State<VecDeque<bool>> = State::new(Scope::Session, "failed");

impl Policy for DetectThrashing {
    const NAME: &str = "context.detect_thrashing";
    const PHASES: &[Phase] = &[Phase::ToolResult];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let (streak, window, rate) =
            (self.consecutive_threshold, self.window.max(1), self.window_error_rate);
        let mut failed = FAILED.get()?;
        failed.push_back(event.texts().iter().any(|result| is_failure(result)));
        keep_last(&mut failed, window.max(streak));
        FAILED.set(&failed)?;

        let failures = |last| failed.iter().rev().take(last).filter(|failed| **failed).count();
        let share = failures(window) as f64 / window as f64;
        let finding = if streak > 0 && failures(streak) == streak {
            format!("The last {streak} tool calls all failed.")
        } else if rate > 0.0 && failed.len() >= window && share >= rate {
            format!("At least {:.0}% of the last {window} tool calls failed.", rate * 100.0)
        } else {
            return Ok(Verdict::Abstain);
        };
        Ok(self.action.verdict(format!(
            "{finding} Stop retrying: find the cause and try another way, or report what blocks you."
        )))
    }
}
