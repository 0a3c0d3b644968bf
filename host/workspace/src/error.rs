//! Why a checkpoint could not be taken or used.

/// A fault in the checkpoints or in the workspace.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file or folder could not be read or written.
    #[error("{0}")]
    Io(#[from] std::io::Error),
    /// The database failed, as on a full disk.
    #[error("{0}")]
    Database(#[from] rusqlite::Error),
    /// The workspace has too many files, or is too deep.
    #[error("the workspace has {0}. List its largest folders under `agent.checkpoints.exclude`")]
    TooLarge(String),
    /// A later release wrote the checkpoints.
    #[error("a later release wrote them. Upgrade Checkrein")]
    LaterFormat,
}

impl From<rustix::io::Errno> for Error {
    fn from(error: rustix::io::Errno) -> Self {
        Self::Io(error.into())
    }
}

pub type Result<T> = std::result::Result<T, Error>;
