//! Exit statuses, and the faults that lead to them.

use std::{fmt, io};

use checkrein_model::Mistakes;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Completed = 0,
    Failed = 1,
    Usage = 2,
    Stopped = 3,
    TimedOut = 124,
    Interrupted = 130,
}

/// Why a command could not do its work.
#[derive(Debug)]
pub enum Fault {
    /// Mistakes in files.
    Config(Mistakes),
    /// Something else that the user must change.
    Usage(String),
    /// Anything that is not the user's doing.
    Failed(anyhow::Error),
}

impl Fault {
    pub fn usage(message: impl ToString) -> Self {
        Self::Usage(message.to_string())
    }

    /// The message alone, for a place that says by itself that it is an error.
    pub fn cause(&self) -> String {
        match self {
            Self::Config(mistakes) => mistakes.to_string(),
            Self::Usage(message) => message.clone(),
            Self::Failed(error) => format!("{error:#}"),
        }
    }

    /// Whether the reader of the output has gone, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        let Self::Failed(error) = self else { return false };
        error.downcast_ref::<io::Error>().is_some_and(|it| it.kind() == io::ErrorKind::BrokenPipe)
    }

    pub fn exit(&self) -> Exit {
        match self {
            Self::Config(_) | Self::Usage(_) => Exit::Usage,
            Self::Failed(_) => Exit::Failed,
        }
    }
}

impl<E: Into<anyhow::Error>> From<E> for Fault {
    fn from(error: E) -> Self {
        error.into().downcast().map_or_else(Self::Failed, Self::Config)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(mistakes) => write!(f, "{mistakes}"),
            Self::Usage(_) | Self::Failed(_) => write!(f, "error: {}", self.cause()),
        }
    }
}
