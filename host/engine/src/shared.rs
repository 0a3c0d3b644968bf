//! What session trees share: users' and the server's values, and what accounts have used.
//!
//! Whatever is read here is checked when its batch commits. So an entry that has fallen behind, or
//! that two updates have raced for, costs a second pass and nothing else.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::Usage;
use checkrein_store::{
    AccountKey, Charge, LoadedState, StateOwner, StateValues, Subject, add_usage,
};
use lru::LruCache;
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;

const MAX_HOLDERS: NonZeroUsize = NonZeroUsize::new(4096).expect("not zero");
const MAX_ACCOUNTS: NonZeroUsize = NonZeroUsize::new(65_536).expect("not zero");
/// How many sums are kept for one account, each counted from a different day.
const MAX_PERIODS: usize = 8;
/// How long to wait for the lock on shared values. The lock only saves passes from being repeated, so a
/// writer goes on without it rather than wait for a slow decision.
const LOCK_TIMEOUT: Duration = Duration::from_millis(100);

pub struct SharedCache {
    holders: Mutex<LruCache<StateOwner, Arc<SharedValues>>>,
    /// What each account has used from each of some days on.
    spend: Mutex<LruCache<AccountKey, Vec<(i64, Usage)>>>,
}

/// One user's values, or the server's.
pub struct SharedValues {
    pub holder: StateOwner,
    write_lock: Arc<tokio::sync::Mutex<()>>,
    /// With their revision, once they have been loaded.
    pub loaded: Mutex<Option<(i64, StateValues)>>,
}

impl SharedValues {
    pub async fn lock_for_writing(&self) -> Option<OwnedMutexGuard<()>> {
        tokio::time::timeout(LOCK_TIMEOUT, Arc::clone(&self.write_lock).lock_owned()).await.ok()
    }

    pub fn revision(&self) -> Option<i64> {
        self.loaded.lock().as_ref().map(|(revision, _)| *revision)
    }

    pub fn take_from(&self, loaded: &mut LoadedState) {
        let revision = loaded.revisions.get(&Subject::State(self.holder.clone())).copied();
        *self.loaded.lock() = revision.zip(loaded.values.remove(&self.holder));
    }
}

impl Default for SharedCache {
    fn default() -> Self {
        Self {
            holders: LruCache::sparse(MAX_HOLDERS).into(),
            spend: LruCache::sparse(MAX_ACCOUNTS).into(),
        }
    }
}

impl SharedCache {
    pub fn values(&self, holder: &StateOwner) -> Arc<SharedValues> {
        let new = || {
            Arc::new(SharedValues {
                holder: holder.clone(),
                write_lock: Arc::default(),
                loaded: Mutex::default(),
            })
        };
        Arc::clone(self.holders.lock().get_or_insert_ref(holder, new))
    }

    pub fn spent(&self, account: &AccountKey, since_day: i64) -> Option<Usage> {
        self.spend
            .lock()
            .get(account)?
            .iter()
            .find(|(day, _)| *day == since_day)
            .map(|(_, usage)| *usage)
    }

    pub fn note_spent(&self, account: &AccountKey, since_day: i64, usage: Usage) {
        let mut spend = self.spend.lock();
        let periods = spend.get_or_insert_mut_ref(account, Vec::new);
        periods.retain(|(day, _)| *day != since_day);
        periods.insert(0, (since_day, usage));
        periods.truncate(MAX_PERIODS);
    }

    pub fn note_charge(&self, charge: &Charge) {
        let mut spend = self.spend.lock();
        for account in &charge.accounts {
            for (_, usage) in
                spend.peek_mut(account).into_iter().flatten().filter(|(day, _)| *day <= charge.day)
            {
                *usage = add_usage(*usage, charge.usage);
            }
        }
    }

    pub fn forget_spend(&self, accounts: impl Iterator<Item = AccountKey>) {
        let mut spend = self.spend.lock();
        accounts.for_each(|account| _ = spend.pop(&account));
    }
}
