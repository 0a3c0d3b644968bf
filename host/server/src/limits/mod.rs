//! What one key or user may take of the server, so that none can crowd out the rest.

mod body;

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use axum::http::StatusCode;
use checkrein_model::{Claim, Quota};
use lru::LruCache;
use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::time::Instant;

pub use self::body::{Upload, hold_until_sent};
use crate::Server;
use crate::accounts::Caller;
use crate::rest::ApiError;

const MINUTE: Duration = Duration::from_secs(60);
const MAX_KEYS: NonZeroUsize = NonZeroUsize::new(65_536).expect("not zero");
/// A request to a model takes two descriptors, so one user can have a quarter of them.
const DESCRIPTORS_PER_REQUEST: u64 = 8;
/// Stands for a count that has yet to be read from the store.
const UNCOUNTED: u64 = u64::MAX;

pub struct Limits {
    rates: Mutex<Rates>,
    users: Mutex<HashMap<String, Arc<InUse>>>,
    body_bytes: Quota,
    /// How many requests of one user the process has descriptors for.
    most_requests: usize,
}

/// What one user has at present.
struct InUse {
    requests: Quota,
    streams: Quota,
    body_bytes: Quota,
    /// An upper bound on the open sessions that this process knows of.
    sessions: AtomicU64,
}

/// For each key, the moment at which its whole allowance for a minute is available again.
struct Rates(LruCache<String, Instant>);

impl Rates {
    /// Counts a request, or says how long it would have had to wait.
    fn take(&mut self, key: &str, per_minute: u32) -> Result<(), Duration> {
        let now = Instant::now();
        let whole_at = self.0.get_or_insert_mut_ref(key, || now);
        let next = now.max(*whole_at) + MINUTE / per_minute;
        if next > now + MINUTE {
            return Err(next - now - MINUTE);
        }
        *whole_at = next;
        Ok(())
    }
}

impl Default for Limits {
    fn default() -> Self {
        let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX);
        Self {
            rates: Rates(LruCache::sparse(MAX_KEYS)).into(),
            users: Mutex::default(),
            body_bytes: Quota::default(),
            most_requests: (descriptors / DESCRIPTORS_PER_REQUEST).try_into().unwrap_or(usize::MAX),
        }
    }
}

impl Limits {
    fn of(&self, user: &str) -> Arc<InUse> {
        let mut users = self.users.lock();
        if let Some(known) = users.get(user) {
            return Arc::clone(known);
        }
        if users.len() == users.capacity() {
            users.retain(|_, it| Arc::strong_count(it) > 1 || it.requests.used() > 0);
        }
        let (requests, streams, body_bytes) = Default::default();
        let new = Arc::new(InUse { requests, streams, body_bytes, sessions: UNCOUNTED.into() });
        users.insert(user.into(), Arc::clone(&new));
        new
    }
}

fn too_many(what: String, key: &str) -> ApiError {
    let message = format!("{what}, or have an admin raise `server.limits.{key}`.");
    ApiError::new(StatusCode::TOO_MANY_REQUESTS, "limit_reached", message)
}

fn one_of(quota: &Quota, most: usize) -> Option<Claim> {
    let mut claim = quota.claim();
    claim.grow(1, most).then_some(claim)
}

impl Server {
    /// Counts a request against its key's rate, and as open until the claim is dropped.
    pub(crate) fn open_request(&self, caller: &Caller) -> Result<Claim, ApiError> {
        let limits = self.settings().limits;
        let (key, per_minute) =
            (caller.key.as_deref().unwrap_or_default(), limits.requests_per_minute);
        self.limits.rates.lock().take(key, per_minute).map_err(|wait| {
            let what = format!(
                "this key has passed its {per_minute} requests a minute. Wait {} s",
                wait.as_secs() + 1
            );
            too_many(what, "requests_per_minute")
        })?;
        let most = self.limits.most_requests.min(limits.open_requests as usize);
        one_of(&self.limits.of(&caller.user).requests, most).ok_or_else(|| {
            let or_files = if most < limits.open_requests as usize {
                ", which is all that the server's limit on open files allows"
            } else {
                ""
            };
            too_many(
                format!("this user has {most} requests under way{or_files}. Wait for one to end"),
                "open_requests",
            )
        })
    }

    /// Counts an event stream until the claim is dropped. Streams leave room for the user's other requests.
    pub(crate) fn open_stream(&self, caller: &Caller) -> Result<Claim, ApiError> {
        let most =
            (self.limits.most_requests / 2).min(self.settings().limits.event_streams as usize);
        one_of(&self.limits.of(&caller.user).streams, most).ok_or_else(|| {
            too_many(format!("this user has {most} event streams open. Close one"), "event_streams")
        })
    }

    /// Counts a session that is about to be opened. The store is asked only when the limit seems near.
    pub(crate) async fn count_session(&self, user: &str) -> Result<(), ApiError> {
        let (in_use, most) =
            (self.limits.of(user), u64::from(self.settings().limits.open_sessions));
        let take = || {
            in_use.sessions.fetch_update(Ordering::Relaxed, Ordering::Relaxed, |it| {
                (it < most).then(|| it + 1)
            })
        };
        if take().is_err() {
            in_use.sessions.store(self.store.open_sessions(user.into()).await?, Ordering::Relaxed);
            take().map_err(|_| {
                too_many(
                    format!("this user has {most} sessions that are not ended. End some"),
                    "open_sessions",
                )
            })?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_key_gets_its_requests_back_evenly_and_takes_none_of_another_keys() {
        let mut rates = Rates(LruCache::sparse(MAX_KEYS));
        assert_eq!([(); 3].map(|()| rates.take("a", 2)), [Ok(()), Ok(()), Err(MINUTE / 2)]);
        assert_eq!(rates.take("b", 2), Ok(()));
        tokio::time::advance(MINUTE / 2).await;
        assert_eq!([(); 2].map(|()| rates.take("a", 2)), [Ok(()), Err(MINUTE / 2)]);
    }
}
