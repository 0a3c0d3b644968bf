//! The `action` parameter of the `context.` policies.

use checkrein_sdk::prelude::*;

#[derive(Deserialize, Serialize, JsonSchema)]
#[schemars(inline, extend("x-choices" = ["ASK", "DENY"]))]
pub struct Escalation(String);

impl Default for Escalation {
    fn default() -> Self {
        Self("ASK".into())
    }
}

impl Escalation {
    /// Any word but DENY asks, as it does in Omnigent.
    pub fn verdict(&self, reason: impl Into<String>) -> Verdict {
        if self.0.trim().eq_ignore_ascii_case("deny") {
            Verdict::deny(reason)
        } else {
            Verdict::ask(reason)
        }
    }
}
