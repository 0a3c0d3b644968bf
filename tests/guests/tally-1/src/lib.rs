//! Version 1 of a policy that counts. It stores a number.

use checkrein_sdk::prelude::*;

/// Denies each call, with its version and the count so far as the reason.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Tally {
    /// Whether it can take its count back from version 2.
    #[serde(default)]
    reversible: bool,
    /// Whether version 2 fails to migrate.
    #[serde(default, rename = "stubborn")]
    _stubborn: bool,
    /// A parameter that version 2 has dropped.
    #[serde(default, rename = "obsolete")]
    _obsolete: bool,
}

const CALLS: State<u64> = State::new(Scope::Server, "calls");

impl Policy for Tally {
    const NAME: &str = "test.tally";
    const PHASES: &[Phase] = &[Phase::ToolCall];

    fn migrate(&self, _: &str, _: &str, value: &[u8]) -> Result<Option<Vec<u8>>> {
        let unwrapped = value.strip_prefix(b"[").and_then(|rest| rest.strip_suffix(b"]"));
        Ok(unwrapped.filter(|_| self.reversible).map(Vec::from))
    }

    fn evaluate(&self, _: &Event) -> Result<Verdict> {
        let calls = CALLS.get()? + 1;
        CALLS.set(&calls)?;
        Ok(Verdict::deny(format!("v1 {calls}")))
    }
}

export_policies!(Tally);
