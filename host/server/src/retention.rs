//! `store.audit_retention_days`.

use std::sync::Arc;
use std::time::Duration;

use checkrein_model::Timestamp;
use checkrein_store::{Pruned, Store, StoreError};

const INTERVAL: Duration = Duration::from_secs(3600);

/// Removes what is more than `days` old.
pub async fn prune(store: &dyn Store, days: u16) -> Result<Pruned, StoreError> {
    let age = Duration::from_hours(24 * u64::from(days));
    store.prune(store.clock().now().checked_sub(age).unwrap_or(Timestamp::MIN)).await
}

/// Prunes now, and then every hour.
pub async fn enforce_retention(store: Arc<dyn Store>, days: u16) {
    loop {
        match prune(&*store, days).await {
            Ok(pruned) if pruned == Pruned::default() => {}
            Ok(Pruned { records, approvals, leftovers }) => {
                tracing::info!(records, approvals, leftovers, "pruned");
            }
            Err(error) => tracing::error!("pruning failed, and is tried again in an hour: {error}"),
        }
        tokio::time::sleep(INTERVAL).await;
    }
}
