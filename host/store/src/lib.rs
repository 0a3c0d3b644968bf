//! Everything that outlives a process: sessions, tokens, policies and their state, spend,
//! approvals and the audit trail.

mod account;
mod approvals;
pub mod backup;
mod batch;
pub mod data_folder;
mod directory;
mod kinds;
mod modules;
mod money;
mod outbox;
mod record;
mod rules;
mod seal;
mod sql;
mod trail;
mod users;
mod viewer;

use std::ops::Range;
use std::sync::Arc;

use checkrein_model::{Clock, Money, Secret, SessionId, Timestamp, Usage};
pub use rules::{PolicyRecord, RuleChange, RuleStore, Subject};

pub use account::{AccountKey, SpendLine};
pub use approvals::{
    ApprovalAnswer, ApprovalFilter, ApprovalPage, ApprovalRecord, ApprovalStatus, Approvals,
    Backlog, ShownQuestion,
};
pub use batch::{
    Batch, Committed, LoadedState, RevisionCheck, SpendRead, StateKey, StateOwner, StateSelection,
    StateValues, StoredValue,
};
pub use directory::{Directory, Role, SessionFilter, SessionRecord, TokenRecord};
pub use kinds::{RecordKind, StepVerdict};
pub use modules::{ModuleRecord, Modules};
pub use money::{CapBalance, CapCheck, Charge, DaySpend, HoldRequest, SlotRequest};
pub use outbox::{Delivery, Outbox};
pub use record::{AuditRecord, Page, Step, StepSource};
pub use seal::DataKey;
pub use sql::{SqlStore, add_usage};
pub use trail::{
    AuditEntry, Break, Link, Outcomes, Pruned, Trail, TrailPage, TrailQuery, Verification,
};
pub use users::{Removal, UserRecord, Users};
pub use viewer::Viewer;

/// Why the store could not do as asked. A decision that meets one denies.
#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    /// The database failed.
    #[error("the store failed: {0}")]
    Database(String),
    /// The token with which a batch was made has been revoked.
    #[error("the token has been revoked")]
    Revoked,
    /// The session in which a caller acts has ended.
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
    Clock::default().now()
}

/// A database. Whatever a method has returned `Ok` for survives `kill -9`. What a person did is
/// on the disk by then, and the rest is within 100 ms.
#[async_trait::async_trait]
pub trait Store: Directory + Users + Modules + RuleStore + Approvals + Trail + Outbox {
    /// The clock of all who use this store.
    fn clock(&self) -> &Clock;

    /// Fails if a decision could not be committed now.
    async fn check(&self) -> Result<()>;

    /// Brings the audit trail up to date and syncs everything, as a process does before it ends.
    async fn flush(&self) -> Result<()>;

    /// How many times something has changed.
    async fn revision(&self, subject: Subject) -> Result<i64>;

    /// Reads one stored value.
    async fn read(&self, key: StateKey) -> Result<Option<StoredValue>>;

    /// Loads all the state that one session's decisions read, in one round trip.
    async fn load(&self, selection: StateSelection) -> Result<LoadedState>;

    /// Commits a batch in one round trip. A hold whose process has died is charged in full.
    async fn commit(&self, batch: Arc<Batch>) -> Result<Committed>;

    /// Records a change that is kept nowhere else.
    async fn note(&self, change: AuditRecord) -> Result<()>;

    /// The records of a session's last settled tool calls, oldest first.
    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>>;

    /// What is set aside on an account.
    async fn held(&self, account: AccountKey) -> Result<Money>;

    /// Counts a request against its provider's limits, if it fits under them.
    async fn take_slot(&self, slot: SlotRequest) -> Result<bool>;

    /// Notes that such a request has ended. Those of a process that has died end by themselves.
    async fn free_slot(&self, id: String) -> Result<()>;

    /// A secret for one purpose, which is the same for as long as the data key is.
    fn secret(&self, purpose: &str) -> Secret;

    /// What an account has used from a day on.
    async fn spent(&self, account: AccountKey, since_day: i64) -> Result<Usage>;

    /// What each account whose name has this start has used, on each of some days.
    async fn spend_by_day(&self, prefix: String, days: Range<i64>) -> Result<Vec<DaySpend>>;
}
