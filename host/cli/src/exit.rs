//! Exit statuses.

use checkrein_config::CommandError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    Stopped = 3,
    TimedOut = 124,
    Interrupted = 130,
}

impl From<&CommandError> for Exit {
    fn from(fault: &CommandError) -> Self {
        match fault {
            CommandError::Config(_) | CommandError::Usage(_) => Self::Usage,
            CommandError::Failed(_) => Self::Failed,
        }
    }
}
