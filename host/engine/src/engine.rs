//! What all sessions share.

use std::sync::Arc;

use checkrein_model::config::Labels;
use checkrein_store::Store;

use crate::instances::Instances;
use crate::{Outside, Policies};

/// The store, the server level and the live instances.
pub struct Engine {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) outside: Arc<dyn Outside>,
    pub(crate) server: Policies,
    pub(crate) labels: Labels,
    pub(crate) instances: Instances,
    /// Taken to commit a write that other session trees share, and held for a whole pass by a
    /// decision that has lost such a race. So no decision loses twice within one process.
    pub(crate) shared_writes: Arc<tokio::sync::Mutex<()>>,
    /// Wakes the requests that wait for room under a cap.
    pub(crate) settled: tokio::sync::Notify,
}

impl Engine {
    /// An engine whose sessions all obey `server` and start with `labels`.
    pub fn new(
        store: Arc<dyn Store>,
        outside: Arc<dyn Outside>,
        server: Policies,
        labels: Labels,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            outside,
            server,
            labels,
            instances: Instances::new(),
            shared_writes: Arc::default(),
            settled: tokio::sync::Notify::new(),
        })
    }
}
