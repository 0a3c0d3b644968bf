use checkrein_sdk::prelude::*;

use crate::gate::{restart, stop};

/// Stops the run at its first model call or tool call after a time.
///
/// The time runs from the user's prompt, or else from the first event, and leaves out waits for a
/// person. A command that is running is left to finish: `agent.timeout_seconds` cuts one short.
///
/// ```yaml
/// max_seconds: 600
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Timeout {
    /// How long the agent may work.
    #[schemars(range(min = 1, max = 86_400))]
    max_seconds: u32,
}

impl Default for Timeout {
    fn default() -> Self {
        Self { max_seconds: 1800 }
    }
}

/// By a clock that stands still while a person is asked.
const STARTED: State<Option<i64>> = State::new(Scope::Session, "started");

impl Policy for Timeout {
    const NAME: &str = "loop.timeout";
    const PHASES: &[Phase] = &[Phase::Request, Phase::LlmRequest, Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        restart(event, &STARTED)?;
        let (now, limit) = (context::now() - context::time_waited() as i64, self.max_seconds);
        match STARTED.get()? {
            None => STARTED.set(&Some(now))?,
            // The clock has been put back, and the limit must not wait for it to catch up.
            Some(started) if started > now => STARTED.set(&Some(now))?,
            Some(_) if event.phase() == Phase::Request => {}
            Some(started) if now - started < i64::from(limit) * 1000 => {}
            Some(_) => return stop(format!("The time limit of {limit} s is reached.")),
        }
        Ok(Verdict::Abstain)
    }
}
