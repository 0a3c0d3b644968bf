//! What lasts through all the passes over one event.

use std::collections::HashMap;
use std::sync::Arc;

use checkrein_model::Digest;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OwnedMutexGuard;

use crate::{Policy, Session};

/// The locks that a judgement holds, and what the outside has told it.
///
/// The locks only spare passes from being repeated. It is the commit that keeps limits exact, so
/// they can be let go at any moment.
#[derive(Default)]
pub struct Sitting {
    turn: Mutex<Option<OwnedMutexGuard<()>>>,
    shared_writes: Mutex<Option<OwnedMutexGuard<()>>>,
    pub answers: Mutex<HashMap<Digest, Value>>,
    /// A policy that judges this event after the whole chain.
    pub gate: Option<Arc<Policy>>,
}

impl Sitting {
    pub fn gated(gate: Arc<Policy>) -> Self {
        Self { gate: Some(gate), ..Self::default() }
    }

    /// Waits for the session tree's turn. That lock comes first, so the other is let go meanwhile.
    pub async fn take_turn(&self, session: &Session) {
        if self.turn.lock().is_none() {
            self.release();
            let guard = Arc::clone(&session.turn).lock_owned().await;
            *self.turn.lock() = Some(guard);
        }
    }

    pub async fn take_shared_writes(&self, session: &Session) {
        if self.shared_writes.lock().is_none() {
            let guard = Arc::clone(&session.engine.shared_writes).lock_owned().await;
            *self.shared_writes.lock() = Some(guard);
        }
    }

    pub fn release(&self) {
        self.shared_writes.lock().take();
        self.turn.lock().take();
    }

    pub fn release_on_drop(&self) -> impl Drop {
        struct Release<'a>(&'a Sitting);
        impl Drop for Release<'_> {
            fn drop(&mut self) {
                self.0.release();
            }
        }
        Release(self)
    }
}
