use checkrein_sdk::prelude::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

/// Keeps the state well inside the host's limit.
const MAX_WINDOW: i64 = 10_000;

/// Asks when the agent keeps making the same tool call.
///
/// Two calls are the same if their tool names and arguments are equal; the order of keys does not
/// matter. It asks when a call occurs `threshold` times among the session's last `window` calls,
/// itself included. The repeats need not be in a row, so A, B, A, B, A is caught.
///
/// An approval covers one call, and the next repeat asks again. A call whose question is refused
/// is not remembered. Results are not compared, so polling with one fixed command asks too. Tools
/// that the model provider runs are left out.
///
/// ```yaml
/// window: 20
/// threshold: 4
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DetectLoop {
    /// How many of the latest calls to look at. Less than 1 counts as 1, and more than 10,000 as
    /// 10,000.
    window: i64,
    /// How many equal calls make a loop: at most `window`. Less than 1 counts as 1.
    threshold: i64,
}

impl Default for DetectLoop {
    fn default() -> Self {
        Self { window: 10, threshold: 3 }
    }
}

/// The fingerprints of the latest calls, oldest first.
const RECENT: State<Vec<u64>> = State::new(Scope::Session, "recent");

impl Policy for DetectLoop {
    const NAME: &str = "safety.detect_loop";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        let (window, threshold) = (self.window.clamp(1, MAX_WINDOW), self.threshold);
        if threshold > window {
            return Err(format!(
                "{threshold} equal calls never fit in a window of {window}. Lower `threshold`, or raise `window`"
            )
            .into());
        }
        Ok(())
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        // Such a tool is offered with the same definition in request after request.
        if call.provider_side() {
            return Ok(Verdict::Abstain);
        }
        let (window, threshold) = (self.window.clamp(1, MAX_WINDOW), self.threshold.max(1));
        let (mut recent, this) = (RECENT.get()?, fingerprint(&call)?);
        recent.push(this);
        recent.drain(..recent.len().saturating_sub(window as usize));
        RECENT.set(&recent)?;

        let repeats = recent.iter().filter(|earlier| **earlier == this).count();
        if (repeats as i64) < threshold {
            return Ok(Verdict::Abstain);
        }
        Ok(Verdict::ask(format!(
            "This looks like a loop: the same call of {} makes up {threshold} or more of the last \
             {window} calls.",
            call.quote(&call.name())
        )))
    }
}

fn fingerprint(call: &Call) -> Result<u64> {
    let mut arguments: Value = call.arguments_as()?;
    arguments.sort_all_objects();
    let digest = Sha256::digest(serde_json::to_vec(&(call.name(), arguments))?);
    Ok(u64::from_be_bytes(digest[..8].try_into()?))
}
