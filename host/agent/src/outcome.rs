//! The ways in which a run ends.

use serde::Serialize;

use crate::RunError;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RunOutcome {
    /// The agent finished.
    Completed,
    /// The agent, the provider or the host failed, or the run was interrupted.
    Failed,
    /// A policy or a limit ended it.
    Stopped,
    /// It ran out of time.
    TimedOut,
}

/// Why work did not reach its end.
pub enum EarlyEnd {
    Ended(RunOutcome, String),
    /// The run was ended from outside, and that has its own reason.
    Cancelled,
}

impl EarlyEnd {
    pub fn stopped(reason: impl ToString) -> Self {
        Self::Ended(RunOutcome::Stopped, reason.to_string())
    }

    pub fn failed(reason: impl ToString) -> Self {
        Self::Ended(RunOutcome::Failed, reason.to_string())
    }
}

impl From<RunError> for EarlyEnd {
    fn from(error: RunError) -> Self {
        match error {
            RunError::NeedsBubblewrap => Self::stopped(error),
            _ => Self::failed(error),
        }
    }
}
