//! Idle guests, kept so that the next event need not start one.

use std::num::NonZeroUsize;

use checkrein_model::SessionId;
use checkrein_runtime::{Answer, Failure, Inquiry, PolicyInstance};
use lru::LruCache;
use parking_lot::Mutex;

use crate::Policy;

/// Each instance reserves gigabytes of address space and several memory mappings.
const MAX_IDLE: NonZeroUsize = NonZeroUsize::new(1024).expect("not zero");

/// Instances by session and attached policy, so that no guest's memory ever serves two of either.
pub struct Instances(Mutex<LruCache<(SessionId, u64), PolicyInstance>>);

impl Instances {
    pub fn new() -> Self {
        Self(Mutex::new(LruCache::new(MAX_IDLE)))
    }

    /// An instance that fails, or whose call is cancelled, is not put back.
    pub async fn evaluate(&self, policy: &Policy, inquiry: Inquiry) -> Result<Answer, Failure> {
        let key = (inquiry.context.session.clone(), policy.serial);
        let idle = self.0.lock().pop(&key);
        let instance = match idle {
            Some(instance) => instance,
            None => policy.instantiate().await?,
        };
        let (answer, instance) = instance.evaluate(inquiry).await?;
        // Named, so that it is torn down after the lock is released.
        let _evicted = self.0.lock().push(key, instance);
        Ok(answer)
    }

    /// Frees the instances of sessions that have ended.
    pub fn forget(&self, sessions: &[SessionId]) {
        let mut idle = self.0.lock();
        let keys: Vec<_> = idle
            .iter()
            .map(|(key, _)| key)
            .filter(|(session, _)| sessions.contains(session))
            .cloned()
            .collect();
        let _ended: Vec<_> = keys.iter().filter_map(|key| idle.pop(key)).collect();
        drop(idle);
    }

    #[cfg(test)]
    pub fn clear(&self) {
        self.0.lock().clear();
    }
}
