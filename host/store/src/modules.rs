//! Components that were uploaded.

use checkrein_model::{Digest, Timestamp};

use crate::{Result, RuleChange};

/// One upload, without its bytes.
#[derive(Clone, Debug)]
pub struct ModuleRecord {
    /// The digest of its bytes.
    pub digest: Digest,
    /// How many bytes it has.
    pub size: u64,
    /// The name and version of each policy that it holds.
    pub handlers: Vec<(String, String)>,
    /// Whether its handlers are the ones that run.
    pub active: bool,
    /// Who uploaded it.
    pub created_by: String,
    /// When it was first uploaded.
    pub at: Timestamp,
}

/// The part of a [`Store`](crate::Store) that keeps uploads.
#[async_trait::async_trait]
pub trait Modules: Send + Sync {
    /// Every upload, oldest first.
    async fn modules(&self) -> Result<Vec<ModuleRecord>>;

    /// Replaces the list, and drops all bytes that it does not name.
    async fn set_modules(&self, modules: Vec<ModuleRecord>, rule_change: RuleChange) -> Result<()>;

    /// Keeps a module's bytes, for the next [`Self::set_modules`] to name.
    async fn keep_module_bytes(&self, digest: Digest, bytes: &[u8]) -> Result<()>;

    /// A module's bytes.
    async fn module_bytes(&self, digest: Digest) -> Result<Vec<u8>>;
}
