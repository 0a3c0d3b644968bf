//! Running guests, and keeping idle ones so that the next event need not start one.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use checkrein_config::ServerLimits;
use checkrein_model::{Level, Quota, SessionId};
use checkrein_runtime::{GuestError, PolicyInput, PolicyInstance, PolicyOutput, SharedMemory};
use lru::LruCache;
use parking_lot::{Mutex, RwLock};

use crate::{Policy, UserThreads};

/// Each instance reserves gigabytes of address space and several memory mappings.
const MAX_IDLE: usize = 1024;
const MAX_IDLE_BYTES: usize = 256 << 20;
/// A guest's memory never shrinks, so one that has grown by more is not kept.
const MAX_GROWTH: usize = 32 << 20;

/// What one user's guests have between them.
#[derive(Default)]
pub struct UserShare {
    pub user_threads: UserThreads,
    memory: Quota,
}

#[derive(Default)]
pub struct Instances {
    idle: Arc<Mutex<Idle>>,
    shares: Mutex<HashMap<String, Weak<UserShare>>>,
    memory: Quota,
    pub limits: RwLock<ServerLimits>,
}

/// The attached policy that an instance is of, and the one session that it serves unless it is reusable.
type Key = (u64, Option<SessionId>);

struct Idle {
    by_key: LruCache<Key, Vec<PolicyInstance>>,
    count: usize,
    bytes: usize,
}

impl Default for Idle {
    fn default() -> Self {
        Self { by_key: LruCache::unbounded(), count: 0, bytes: 0 }
    }
}

impl Idle {
    fn take(&mut self, key: &Key) -> Option<PolicyInstance> {
        let instance = self.by_key.get_mut(key)?.pop()?;
        self.forget(std::slice::from_ref(&instance));
        Some(instance)
    }

    /// Keeps an instance, and returns those that were evicted to make room.
    fn put(&mut self, key: Key, instance: PolicyInstance) -> Vec<PolicyInstance> {
        (self.count, self.bytes) = (self.count + 1, self.bytes + instance.own_memory());
        self.by_key.get_or_insert_mut(key, Vec::new).push(instance);
        let mut evicted = Vec::new();
        while (self.count.max(self.by_key.len()) > MAX_IDLE || self.bytes > MAX_IDLE_BYTES)
            && let Some((_, oldest)) = self.by_key.pop_lru()
        {
            self.forget(&oldest);
            evicted.extend(oldest);
        }
        evicted
    }

    fn forget(&mut self, instances: &[PolicyInstance]) {
        self.count -= instances.len();
        self.bytes -= instances.iter().map(PolicyInstance::own_memory).sum::<usize>();
    }
}

impl Instances {
    /// A user's share. Every call returns the same one, for as long as anyone holds it.
    pub fn share(&self, user: &str) -> Arc<UserShare> {
        let mut shares = self.shares.lock();
        shares.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            if shares.len() == shares.capacity() {
                shares.retain(|_, share| share.strong_count() > 0);
            }
            let share = Arc::default();
            shares.insert(user.into(), Arc::downgrade(&share));
            share
        })
    }

    /// An instance that fails, or whose call is cancelled, is not put back.
    pub async fn evaluate(
        &self,
        policy: &Arc<Policy>,
        share: &UserShare,
        input: PolicyInput,
    ) -> Result<PolicyOutput, GuestError> {
        let is_shared = policy.description().reusable && policy.level != Level::Session;
        let key = (policy.serial, (!is_shared).then(|| input.context.session.clone()));
        let (idle, policy, limits) =
            (Arc::clone(&self.idle), Arc::clone(policy), *self.limits.read());
        let memory = SharedMemory {
            user: (share.memory.claim(), limits.user_policy_memory_mb),
            total: (self.memory.claim(), limits.total_policy_memory_mb),
        };
        // A call has an instance only while it runs, so that a queue of calls needs no more instances than one.
        let call = async move {
            let kept = idle.lock().take(&key);
            let instance = match kept {
                Some(instance) => instance,
                None => Box::pin(policy.instantiate()).await?,
            };
            let (output, instance) = instance.evaluate(input, memory).await?;
            if instance.growth() <= MAX_GROWTH {
                // Bound to a name, so that the evicted instances are dropped after the lock is released.
                let _evicted = idle.lock().put(key, instance);
            }
            Ok(output)
        };
        share.user_threads.run_if_slow(call).await
    }

    /// Frees the instances of sessions that have ended.
    pub fn forget(&self, sessions: &[SessionId]) {
        let mut idle = self.idle.lock();
        let has_ended =
            |(_, session): &&Key| session.as_ref().is_some_and(|it| sessions.contains(it));
        let keys: Vec<_> =
            idle.by_key.iter().map(|(key, _)| key).filter(has_ended).cloned().collect();
        let ended: Vec<_> = keys.iter().filter_map(|key| idle.by_key.pop(key)).flatten().collect();
        idle.forget(&ended);
        drop(idle);
    }

    #[cfg(test)]
    pub fn clear(&self) {
        *self.idle.lock() = Idle::default();
    }
}
