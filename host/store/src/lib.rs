//! Everything that outlives a process: sessions, tokens, policies and their state, spend,
//! approvals and the audit trail.

mod approvals;
mod directory;
mod modules;
mod money;
mod record;
mod rulebook;
mod seal;
mod sql;
mod trail;

use std::collections::HashMap;

use checkrein_model::{Digest, Masked, Money, Secret, SessionId, Timestamp, Usage};

pub use approvals::{
    ApprovalAnswer, ApprovalFilter, ApprovalPage, ApprovalRecord, ApprovalStatus, Approvals,
    Backlog, Shown,
};
pub use directory::{Directory, Role, SessionRecord, TokenRecord};
pub use modules::{ModuleRecord, Modules};
pub use money::{Ceiling, Charge, DaySpend, HoldRequest, Room, SlotRequest};
pub use record::{AuditRecord, Commit, Page, StateKey, Step, Stored, Write};
pub use rulebook::{Amendment, PolicyRecord, Rulebook, Subject};
pub use seal::DataKey;
pub use sql::SqlStore;
pub use trail::{AuditEntry, Break, Link, Pruned, Trail, TrailPage, TrailQuery, Verification};

/// Why the store could not do as asked. A decision that meets one denies.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The database failed.
    #[error("the store failed: {0}")]
    Database(String),
    /// Nothing but a denial can be committed in a session that has ended.
    #[error("the session has ended")]
    Ended,
    /// The key for masked values is missing or wrong.
    #[error("the data key cannot be used: {0}")]
    Key(String),
    /// The database's URL cannot be read.
    #[error(
        "the database's URL is not valid. Write it like postgres://USER:PASSWORD@HOST/DATABASE, with `sslmode` of `require` or `disable` if any"
    )]
    Url,
    /// What a change was built on has changed.
    #[error("another process changed this meanwhile. Try again")]
    Overtaken,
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

/// The present, as exactly as a store keeps it, so that a record reads back as it was written.
pub fn now() -> Timestamp {
    let now = Timestamp::now();
    Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now)
}

/// A database. Whatever a method has returned `Ok` for survives `kill -9`.
#[async_trait::async_trait]
pub trait Store: Directory + Modules + Rulebook + Approvals + Trail {
    /// Whether replicas share it, so that what one has in memory can fall behind.
    fn is_shared(&self) -> bool;

    /// How many times each of these has changed. There must be at least one.
    async fn revisions(&self, subjects: Vec<Subject>) -> Result<Vec<i64>>;

    /// Reads one stored value.
    async fn read(&self, key: StateKey) -> Result<Option<Stored>>;

    /// The size of all the keys and values that one owner keeps with one holder.
    async fn state_bytes(&self, owner: String, holder: String) -> Result<u64>;

    /// Applies a decision's writes and its audit record together. Returns false, and changes
    /// nothing, if a value that the decision read has changed since.
    async fn commit(&self, commit: Commit) -> Result<bool>;

    /// The records of a session's last settled tool calls, oldest first.
    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>>;

    /// Adds usage to accounts and frees its hold, together.
    async fn charge(&self, charge: Charge) -> Result<()>;

    /// Sets money aside, or else returns the room under each cap. A hold whose process has died is
    /// charged in full.
    async fn hold(&self, hold: HoldRequest) -> Result<Option<Vec<Room>>>;

    /// What is set aside on an account.
    async fn held(&self, account: String) -> Result<Money>;

    /// Counts a request against its provider's limits, if it fits under them.
    async fn take_slot(&self, slot: SlotRequest) -> Result<bool>;

    /// Notes that such a request has ended. Those of a process that has died end by themselves.
    async fn free_slot(&self, id: String) -> Result<()>;

    /// A secret for one purpose, which is the same for as long as the data key is.
    fn secret(&self, purpose: &str) -> Secret;

    /// A session tree's masked values, by tag.
    async fn originals(&self, tree: SessionId) -> Result<HashMap<String, Masked>>;

    /// Adds to a session tree's masked values. They are encrypted.
    async fn keep_originals(&self, tree: SessionId, values: HashMap<String, Masked>) -> Result<()>;

    /// What an account has used from a day on.
    async fn spent(&self, account: String, since_day: i64) -> Result<Usage>;

    /// What each account whose name has this start has used, on each day from one on.
    async fn spend_by_day(&self, prefix: String, since_day: i64) -> Result<Vec<DaySpend>>;

    /// What was remembered for a session under a key.
    async fn recall(&self, session: SessionId, key: Digest) -> Result<Option<String>>;

    /// Remembers text for a session, replacing what the key held.
    async fn remember(&self, session: SessionId, key: Digest, value: String) -> Result<()>;
}
