//! The people who have had a key.

use checkrein_model::{SessionId, Timestamp};

use crate::{AuditRecord, Result};

/// One user.
#[derive(Clone, Debug)]
pub struct UserRecord {
    /// Their name, as it was first spelt.
    pub name: String,
    /// Since when they are known.
    pub at: Timestamp,
    /// When they were removed, unless they have been let in again.
    pub removed: Option<Timestamp>,
    /// Who they are to the identity provider, once they have signed in through one.
    pub subject: Option<String>,
}

/// What the removal of a user has ended.
#[derive(Clone, Debug, Default)]
pub struct Removal {
    /// How many keys.
    pub keys: usize,
    /// Which sessions.
    pub sessions: Vec<SessionId>,
    /// How many questions.
    pub questions: usize,
}

/// The part of a [`Store`](crate::Store) that keeps users. Each method takes a name in any letter case.
#[async_trait::async_trait]
pub trait Users: Send + Sync {
    /// Learns the users of a store that has keys from before it kept users.
    async fn adopt_users(&self) -> Result<()>;

    /// One user.
    async fn user(&self, name: String) -> Result<Option<UserRecord>>;

    /// Every user, by name.
    async fn users(&self) -> Result<Vec<UserRecord>>;

    /// Adds a user, or lets one in again who was removed. Only the latter records `change`.
    async fn admit_user(&self, name: String, change: AuditRecord) -> Result<UserRecord>;

    /// Adds a user if they are new, and gives them this subject unless they have one.
    async fn bind_user(&self, name: String, subject: String) -> Result<UserRecord>;

    /// Ends a user's keys, sign-ins, sessions and questions in one step, and lets them have no new key.
    async fn remove_user(&self, name: String, change: AuditRecord) -> Result<Removal>;
}
