//! Why a command could not do its work.

use std::{fmt, io};

use crate::Mistakes;

/// Why a command could not do its work.
#[derive(Debug)]
pub enum CommandError {
    /// Mistakes in files.
    Config(Mistakes),
    /// Something else that the user must change.
    Usage(String),
    /// Anything that is not the user's doing.
    Failed(anyhow::Error),
}

impl CommandError {
    /// Something that the user must change, with its remedy.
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
}

impl<E: Into<anyhow::Error>> From<E> for CommandError {
    fn from(error: E) -> Self {
        error.into().downcast().map_or_else(Self::Failed, Self::Config)
    }
}

impl fmt::Display for CommandError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Config(mistakes) => write!(f, "{mistakes}"),
            Self::Usage(_) | Self::Failed(_) => write!(f, "error: {}", self.cause()),
        }
    }
}
