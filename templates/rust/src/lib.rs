//! The policies of acme.

use checkrein_sdk::prelude::*;

/// Limits how many tool calls a session makes within a window of time.
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct RateLimit {
    /// How many calls fit in the window.
    #[schemars(range(min = 1))]
    limit: usize,
    /// How long the window is.
    #[schemars(range(min = 1))]
    window_seconds: u32,
}

impl Default for RateLimit {
    fn default() -> Self {
        Self { limit: 3, window_seconds: 60 }
    }
}

/// When each call in the window was allowed, in milliseconds.
const CALLS: State<Vec<i64>> = State::new(Scope::Session, "calls");

impl Policy for RateLimit {
    const NAME: &str = "acme.rate_limit";
    const PHASES: &[Phase] = &[Phase::ToolCall];
    const ALWAYS: bool = true;

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let (Self { limit, window_seconds }, now) = (self, context::now());
        let mut calls = CALLS.get()?;
        calls.retain(|at| now - at < i64::from(*window_seconds) * 1000);
        if calls.len() >= *limit {
            let rate = format!("{limit} tool calls in {window_seconds} s");
            return Ok(Verdict::deny(format!("At most {rate}. Wait, then try again.")));
        }
        calls.push(now);
        CALLS.set(&calls)?;
        Ok(Verdict::Abstain)
    }
}

export_policies!(RateLimit);

#[cfg(test)]
mod tests {
    use checkrein_sdk::testing::{Trial, json};

    use super::*;

    #[test]
    fn a_call_over_the_limit_waits_for_the_window() {
        let mut trial = Trial::<RateLimit>::new(json!({"limit": 1}));
        assert_eq!(trial.shell("ls"), Verdict::Abstain);
        assert!(matches!(trial.shell("ls"), Verdict::Deny(_)));
        trial.wait(60);
        assert_eq!(trial.shell("ls"), Verdict::Abstain);
    }
}
