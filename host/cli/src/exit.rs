//! Exit statuses.

use checkrein_config::Fault;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    Stopped = 3,
    TimedOut = 124,
    Interrupted = 130,
}

impl From<&Fault> for Exit {
    fn from(fault: &Fault) -> Self {
        match fault {
            Fault::Config(_) | Fault::Usage(_) => Self::Usage,
            Fault::Failed(_) => Self::Failed,
        }
    }
}
