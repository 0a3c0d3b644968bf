//! What all sessions share, and changing it while they run.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock, Weak};

use checkrein_config::ServerLimits;
use checkrein_model::{Level, SessionId};
use checkrein_store::{Charge, Store, StoreError};
use parking_lot::{Mutex, RwLock};

use crate::instances::Instances;
use crate::observer::{Observer, Unobserved};
use crate::shared::SharedCache;
use crate::{ChangeError, GrantedServices, Rules, Session, UserThreads};

/// Keeps an engine's rules up to date with those in its store.
#[async_trait::async_trait]
pub trait RulesSource: Send + Sync {
    /// The revision of the store's rules that is in force.
    fn revision(&self) -> i64;

    /// Puts the store's rules in force. After an error, nothing may be decided.
    async fn catch_up(&self) -> Result<(), StoreError>;
}

/// The store, the rules and the live instances.
pub struct Engine {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) services: Arc<dyn GrantedServices>,
    pub(crate) instances: Instances,
    pub(crate) shared: SharedCache,
    source: OnceLock<Weak<dyn RulesSource>>,
    observer: OnceLock<Arc<dyn Observer>>,
    /// Wakes the requests that wait for room under a cap.
    pub(crate) hold_settled: tokio::sync::Notify,
    /// The sessions that someone holds, so that no session is ever in memory twice.
    pub(crate) live: Mutex<HashMap<SessionId, Weak<Session>>>,
    /// Read while a session's policies are attached, and written while the handlers change.
    /// Decisions never take it.
    pub(crate) attaching: tokio::sync::RwLock<()>,
    rules: RwLock<Arc<Rules>>,
    /// Rises with each change to the rules or to a session's policies.
    generation: AtomicU64,
}

impl Engine {
    /// An engine whose sessions all obey `rules`.
    pub fn new(
        store: Arc<dyn Store>,
        services: Arc<dyn GrantedServices>,
        rules: Rules,
    ) -> Arc<Self> {
        Arc::new(Self {
            store,
            services,
            instances: Instances::default(),
            shared: SharedCache::default(),
            source: OnceLock::new(),
            observer: OnceLock::new(),
            hold_settled: tokio::sync::Notify::new(),
            live: Mutex::default(),
            attaching: tokio::sync::RwLock::default(),
            rules: RwLock::new(rules.into()),
            generation: AtomicU64::new(0),
        })
    }

    /// The store.
    pub fn store(&self) -> &Arc<dyn Store> {
        &self.store
    }

    /// From now on, a decision commits only if `source` has the store's rules in force.
    pub fn follow(&self, source: Weak<dyn RulesSource>) {
        _ = self.source.set(source);
    }

    /// From now on, `observer` is told what every session does. An engine keeps its first observer.
    pub fn set_observer(&self, observer: Arc<dyn Observer>) {
        _ = self.observer.set(observer);
    }

    pub(crate) fn observer(&self) -> &dyn Observer {
        self.observer.get().map_or(&Unobserved, |observer| &**observer)
    }

    /// Sets the limits on the memory of guests.
    pub fn limit(&self, limits: ServerLimits) {
        *self.instances.limits.write() = limits;
    }

    /// Runs heavy work of a user's in their [`UserThreads`].
    pub async fn run_heavy<T: Send + 'static>(
        &self,
        user: &str,
        work: impl Future<Output = T> + Send + 'static,
    ) -> T {
        let share = self.instances.share(user);
        UserThreads::run(&share.user_threads, work).await
    }

    /// The rules in force.
    pub fn rules(&self) -> Arc<Rules> {
        Arc::clone(&self.rules.read())
    }

    /// Puts new rules in force, if every open session's own policies can still be attached, and if
    /// `record` then stores the change. Each decision is made wholly under the old rules or the new.
    ///
    /// Call it from a task of its own: dropped midway, it could store a change that is not in force.
    pub async fn swap(
        &self,
        rules: Rules,
        record: impl Future<Output = Result<(), StoreError>>,
    ) -> Result<(), ChangeError> {
        let _attaching = self.attaching.write().await;
        let mut reattached = Vec::new();
        if !rules.registry.has_the_modules_of(&self.rules().registry) {
            for (session, policy) in self.store.session_policies().await? {
                let policy = [policy];
                let attached = rules.registry.attach_records(Level::Session, &policy).await;
                // A policy that fails under the present rules too does not block the change. It belongs
                // to another process on the same store.
                if let Err(error) = attached
                    && self.rules().registry.attach_records(Level::Session, &policy).await.is_ok()
                {
                    return Err(ChangeError::InSession(session, error.into()));
                }
            }
            let live: Vec<_> = self.live.lock().values().filter_map(Weak::upgrade).collect();
            for session in live {
                if session.own_policies.lock().0.is_empty() {
                    continue;
                }
                let records = self.store.policies(Some(session.id().clone())).await?;
                reattached.push((
                    rules.registry.attach_records(Level::Session, &records).await?,
                    session,
                ));
            }
        }
        record.await?;
        self.change(|current| {
            *current = rules.into();
            reattached
                .iter()
                .for_each(|(policies, session)| *session.own_policies.lock() = policies.clone());
        });
        Ok(())
    }

    pub(crate) fn rules_revision(&self) -> Option<i64> {
        Some(self.source.get()?.upgrade()?.revision())
    }

    pub(crate) async fn catch_up_to(&self, revision: i64) -> Result<(), StoreError> {
        match self.source.get().and_then(Weak::upgrade) {
            Some(source) if source.revision() != revision => source.catch_up().await,
            _ => Ok(()),
        }
    }

    pub(crate) fn note_charge(&self, charge: &Charge) {
        self.shared.note_charge(charge);
        self.hold_settled.notify_waiters();
    }

    pub(crate) fn generation(&self) -> u64 {
        self.generation.load(Ordering::Acquire)
    }

    /// Changes the rules or a session's policies. No chain is built meanwhile, and each is rebuilt on
    /// its next use.
    pub(crate) fn change(&self, change: impl FnOnce(&mut Arc<Rules>)) {
        let mut rules = self.rules.write();
        change(&mut rules);
        self.generation.fetch_add(1, Ordering::Release);
    }

    /// Runs `read` while neither the rules nor any session's policies can change.
    pub(crate) fn with_rules_locked<T>(&self, read: impl FnOnce(&Rules) -> T) -> T {
        read(&self.rules.read())
    }
}
