//! Version 2 of a policy that counts. It stores a list of one number.

use checkrein_sdk::prelude::*;

/// Denies each call, with its version and the count so far as the reason.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tally {
    /// Whether version 1 can take its count back.
    #[serde(default, rename = "reversible")]
    _reversible: bool,
    /// Whether it fails to migrate.
    #[serde(default)]
    stubborn: bool,
}

const CALLS: State<[u64; 1]> = State::new(Scope::Server, "calls");

impl Policy for Tally {
    const NAME: &str = "test.tally";
    const PHASES: &[Phase] = &[Phase::ToolCall];

    fn migrate(&self, from: &str, key: &str, value: &[u8]) -> Result<Option<Vec<u8>>> {
        if self.stubborn || (from, key) != ("1.0.0", "calls") {
            return Err("it will not".into());
        }
        Ok(Some([b"[", value, b"]"].concat()))
    }

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let calls = CALLS.get()?[0] + 1;
        CALLS.set(&[calls])?;
        Ok(Verdict::deny(format!("v2 {calls}")))
    }
}

export_policies!(Tally);
