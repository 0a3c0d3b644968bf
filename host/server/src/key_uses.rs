//! When each key was last used. It is gathered in memory, so that a request costs no write.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::Timestamp;
use checkrein_store::StoreError;
use parking_lot::Mutex;

use crate::Server;

const INTERVAL: Duration = Duration::from_secs(10);

/// The uses that the store has yet to hear of, by the key's id.
#[derive(Default)]
pub struct KeyUses(Mutex<HashMap<String, Timestamp>>);

impl KeyUses {
    pub fn note(&self, key: &str) {
        let (now, mut uses) = (Timestamp::now(), self.0.lock());
        match uses.get_mut(key) {
            Some(last) => *last = now,
            None => _ = uses.insert(key.into(), now),
        }
    }
}

impl Server {
    pub(crate) async fn save_key_uses(&self) -> Result<(), StoreError> {
        let uses = Vec::from_iter(self.key_uses.0.lock().drain());
        if uses.is_empty() { Ok(()) } else { self.store.note_uses(uses).await }
    }
}

pub async fn keep_saving(server: Arc<Server>) {
    loop {
        tokio::time::sleep(INTERVAL).await;
        // A failed save is ignored, since the key's next use records a newer time.
        _ = server.save_key_uses().await;
    }
}
