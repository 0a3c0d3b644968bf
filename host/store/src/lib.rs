//! Everything that outlives a process: sessions, policy state, spend and the audit trail.

mod record;
mod sqlite;

use checkrein_model::{Digest, SessionId, Usage};

pub use record::{AuditRecord, Commit, SessionRecord, StateKey, Step};
pub use sqlite::SqliteStore;

/// Why the store could not do as asked. A decision that meets one denies.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The database failed.
    #[error("the store failed: {0}")]
    Database(String),
    /// A later release wrote the database.
    #[error(
        "the store has format {found}, and this release reads up to {known}. Upgrade Checkrein"
    )]
    Newer {
        /// The database's format.
        found: usize,
        /// The latest format that this release knows.
        known: usize,
    },
}

/// The result of a store operation.
pub type Result<T> = std::result::Result<T, StoreError>;

/// A database. Whatever a method has returned `Ok` for survives `kill -9`.
#[async_trait::async_trait]
pub trait Store: Send + Sync {
    /// Records a new session.
    async fn create_session(&self, session: SessionRecord) -> Result<()>;

    /// Reads one stored value.
    async fn read(&self, key: StateKey) -> Result<Option<Vec<u8>>>;

    /// The size of all the keys and values that one owner keeps with one holder.
    async fn state_bytes(&self, owner: String, holder: String) -> Result<u64>;

    /// Applies a decision's writes and its audit record together. Returns false, and changes
    /// nothing, if a value that the decision read has changed since.
    async fn commit(&self, commit: Commit) -> Result<bool>;

    /// A session's audit trail, oldest first.
    async fn audit(&self, session: SessionId) -> Result<Vec<AuditRecord>>;

    /// The records of a session's last settled tool calls, oldest first.
    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>>;

    /// Adds usage to each of the accounts, on a day counted from 1970.
    async fn charge(&self, accounts: Vec<String>, day: i64, usage: Usage) -> Result<()>;

    /// What an account has used from a day on.
    async fn spent(&self, account: String, since_day: i64) -> Result<Usage>;

    /// What was remembered for a session under a key.
    async fn recall(&self, session: SessionId, key: Digest) -> Result<Option<String>>;

    /// Remembers text for a session, replacing what the key held.
    async fn remember(&self, session: SessionId, key: Digest, value: String) -> Result<()>;
}
