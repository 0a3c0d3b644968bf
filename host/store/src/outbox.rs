//! What a server has yet to tell other services. It outlasts a restart, and replicas share it.

use checkrein_model::{Json, Timestamp};

use crate::{AuditRecord, Result};

/// A message for the webhook.
#[derive(Clone, Debug)]
pub struct Delivery {
    /// Its id, which is the same in each attempt.
    pub id: String,
    /// What it says.
    pub message: Json,
    /// When it was made.
    pub at: Timestamp,
    /// How many attempts have begun.
    pub attempts: u64,
}

/// The part of a [`Store`](crate::Store) that keeps those messages, and how far the audit trail has been exported.
#[async_trait::async_trait]
pub trait Outbox: Send + Sync {
    /// Records an alert with its message, unless one with this id has been raised. Returns whether it is new.
    async fn raise_alert(
        &self,
        id: String,
        change: AuditRecord,
        delivery: Option<Delivery>,
    ) -> Result<bool>;

    /// Begins an attempt at up to `limit` deliveries that are due. Each is due again at `until`, in case this
    /// process dies.
    async fn claim_deliveries(&self, until: Timestamp, limit: u32) -> Result<Vec<Delivery>>;

    /// Makes a delivery due at `again`, or with none forgets it.
    async fn end_attempt(&self, id: String, again: Option<Timestamp>) -> Result<()>;

    /// Makes this process the one that exports the audit trail, unless another that is alive is. Gives the id of
    /// the last record that was exported. From now on, no later record is pruned.
    async fn claim_export(&self) -> Result<Option<i64>>;

    /// Notes that the records up to this id have been exported.
    async fn advance_export(&self, last: i64) -> Result<()>;

    /// Lets records be pruned again, and keeps the position for a later export.
    async fn stop_export(&self) -> Result<()>;
}
