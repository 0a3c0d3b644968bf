//! Exit statuses.

use checkrein_config::CommandError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Completed,
    Failed,
    Usage,
    Stopped,
    TimedOut,
    Interrupted,
    /// As the agent that a person used has exited.
    AsAgent(u8),
}

impl Exit {
    pub fn code(self) -> u8 {
        match self {
            Self::Completed => 0,
            Self::Failed => 1,
            Self::Usage => 2,
            Self::Stopped => 3,
            Self::TimedOut => 124,
            Self::Interrupted => 130,
            Self::AsAgent(code) => code,
        }
    }
}

impl From<&CommandError> for Exit {
    fn from(fault: &CommandError) -> Self {
        match fault {
            CommandError::Config(_) | CommandError::Usage(_) => Self::Usage,
            CommandError::Failed(_) => Self::Failed,
        }
    }
}
