//! The trait that an author implements.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use crate::{Event, Phase, Verdict, effects};

const MAX_SCOPE_BYTES: usize = 1024;

/// Any failure. Returned from [`Policy::evaluate`], it denies the action.
pub type Error = Box<dyn std::error::Error>;

/// The result of a policy's functions.
pub type Result<T> = std::result::Result<T, Error>;

/// One policy. The implementing struct holds its parameters.
pub trait Policy: DeserializeOwned + JsonSchema + 'static {
    /// What a configuration gives as `handler`.
    const NAME: &str;
    /// The events that the policy receives.
    const PHASES: &[Phase];
    /// Whether the policy runs even after an ALLOW at its level. Set it on budgets and limits.
    const ALWAYS: bool = false;
    /// Whether the policy promises never to answer ALLOW, so that it can skip no other.
    const OBJECTS_ONLY: bool = false;
    /// Whether the policy uses `effects::mask`. The host then consults it ahead of the chain.
    const MASKS: bool = false;
    /// Whether the policy keeps nothing of an event in its own memory, so that one instance may judge
    /// the events of many sessions. That is faster.
    const REUSABLE: bool = false;
    /// The grants without which the policy cannot work: `llm`, `http`.
    const NEEDS: &[&str] = &[];
    /// The parameters that list names or patterns. An entry that holds several, with commas between,
    /// would match nothing, and is refused at load.
    const LISTS: &[&str] = &[];

    /// Checks what a schema cannot. It runs at load, and an error refuses the configuration.
    fn check(&self) -> Result<()> {
        Ok(())
    }

    /// Converts the value under `key`, which another version of the crate stored. None keeps it,
    /// and an error denies. The event and [`State`](crate::State) cannot be used here.
    #[allow(unused_variables, reason = "the names are for the reader")]
    fn migrate(&self, from_version: &str, key: &str, value: &[u8]) -> Result<Option<Vec<u8>>> {
        Ok(None)
    }

    /// Judges one event.
    fn evaluate(&self, event: &Event) -> Result<Verdict>;
}

impl Verdict {
    /// Holds the action for a person. An approval covers this exact action and reason.
    pub fn ask(reason: impl Into<String>) -> Self {
        Self::Ask(reason.into())
    }

    /// Like [`Self::ask`], but an approval for the session covers all that `scope` says, such as
    /// `every connection to example.com`. A scope that is too long to state covers only the action.
    pub fn ask_within(reason: impl Into<String>, scope: &str) -> Self {
        if scope.len() <= MAX_SCOPE_BYTES {
            effects::approval_scope(scope);
        }
        Self::ask(reason)
    }

    /// Refuses the action. The model reads the reason.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self::Deny(reason.into())
    }
}
