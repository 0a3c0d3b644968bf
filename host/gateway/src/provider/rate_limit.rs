//! How fast, and how many at once, requests go to one provider.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use checkrein_config::ProviderLimits;
use checkrein_engine::{SlotRequest, Store};
use checkrein_model::random_hex;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep, sleep_until, timeout};

use crate::error::{ExchangeError, Outage};

const MINUTE: Duration = Duration::from_secs(60);
/// How often a request looks for room that other replicas have taken.
const SHARED_POLL: Duration = Duration::from_millis(100);

/// Shared by every session that uses the provider.
pub struct RateLimiter {
    pub limits: ProviderLimits,
    slots: Arc<Semaphore>,
    /// When the last minute's requests began. Its lock is the queue, so turns come in order.
    starts: tokio::sync::Mutex<VecDeque<Instant>>,
    paused_until: Mutex<Instant>,
}

/// Permission to have one request open at a provider. It is kept until the whole reply has been read.
pub struct Slot {
    _own: OwnedSemaphorePermit,
    /// Its id in the store.
    shared: Option<(Arc<dyn Store>, String)>,
}

impl Drop for Slot {
    fn drop(&mut self) {
        if let (Some((store, id)), Ok(runtime)) =
            (self.shared.take(), tokio::runtime::Handle::try_current())
        {
            runtime.spawn(async move {
                while store.free_slot(id.clone()).await.is_err() {
                    sleep(Duration::from_secs(1)).await;
                }
            });
        }
    }
}

impl RateLimiter {
    pub fn new(limits: ProviderLimits) -> Self {
        Self {
            slots: Semaphore::new(limits.max_concurrent.unwrap_or(Semaphore::MAX_PERMITS)).into(),
            starts: Default::default(),
            paused_until: Instant::now().into(),
            limits,
        }
    }

    /// Makes every request wait. A pause is only ever lengthened.
    pub fn pause(&self, pause: Duration) {
        let mut until = self.paused_until.lock();
        *until = (*until).max(Instant::now() + pause);
    }

    /// Waits for a request's turn, here and among the other processes on the store.
    pub async fn slot(
        &self,
        provider: &str,
        shared: Option<&Arc<dyn Store>>,
    ) -> Result<Slot, ExchangeError> {
        let ProviderLimits {
            slot_timeout_seconds: seconds,
            max_concurrent,
            requests_per_minute,
            ..
        } = self.limits;
        let waiting = async {
            let mut slot = Slot { _own: self.queue().await, shared: None };
            let Some(store) = shared.filter(|_| max_concurrent.or(requests_per_minute).is_some())
            else {
                return Ok(slot);
            };
            let id = random_hex::<16>();
            // The id is set before the slot is taken, so that a cancelled wait frees a slot that
            // the store has just granted.
            slot.shared = Some((Arc::clone(store), id.clone()));
            let [most_open, most_per_minute] =
                [max_concurrent, requests_per_minute].map(|it| it.map(|most| most as u64));
            let request = || SlotRequest {
                id: id.clone(),
                provider: provider.into(),
                at: store.clock().now(),
                most_open,
                most_per_minute,
            };
            while !store.take_slot(request()).await? {
                sleep(SHARED_POLL).await;
            }
            Ok(slot)
        };
        timeout(Duration::from_secs_f64(seconds), waiting).await.map_err(|_| {
            let message = format!(
                "the provider `{provider}` had no room for the request within {seconds} s. Try \
                 again later, or raise its `limits`."
            );
            ExchangeError::Outage(Outage::Busy, message)
        })?
    }

    /// The pause and the rate are checked last, so that they hold at the moment of sending.
    async fn queue(&self) -> OwnedSemaphorePermit {
        let slot = Arc::clone(&self.slots).acquire_owned().await.expect("it is never closed");
        let mut starts = self.starts.lock().await;
        loop {
            let is_full = self.limits.requests_per_minute.is_some_and(|most| starts.len() >= most);
            let free_at = starts.front().filter(|_| is_full).map(|oldest| *oldest + MINUTE);
            let due = free_at.into_iter().fold(*self.paused_until.lock(), Instant::max);
            if due > Instant::now() {
                sleep_until(due).await;
                continue;
            }
            if is_full {
                starts.pop_front();
            }
            starts.extend(self.limits.requests_per_minute.map(|_| Instant::now()));
            return slot;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn turns(limiter: &RateLimiter, count: usize) -> Vec<u64> {
        let (start, mut turns) = (Instant::now(), Vec::new());
        for _ in 0..count {
            drop(limiter.slot("p", None).await.unwrap());
            turns.push(start.elapsed().as_secs());
        }
        turns
    }

    #[tokio::test(start_paused = true)]
    async fn no_minute_holds_more_requests_than_the_rate() {
        let limiter =
            RateLimiter::new(ProviderLimits { requests_per_minute: Some(2), ..Default::default() });
        assert_eq!(turns(&limiter, 5).await, [0, 0, 60, 60, 120]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_pause_is_never_shortened() {
        let limiter = RateLimiter::new(ProviderLimits::default());
        [9, 2].into_iter().for_each(|seconds| limiter.pause(Duration::from_secs(seconds)));
        assert_eq!(turns(&limiter, 2).await, [9, 9]);
    }

    #[tokio::test(start_paused = true)]
    async fn a_request_that_gets_no_slot_in_time_is_refused() {
        let limiter =
            RateLimiter::new(ProviderLimits { max_concurrent: Some(1), ..Default::default() });
        let open = limiter.slot("p", None).await.unwrap();
        assert!(
            limiter.slot("p", None).await.is_err_and(|it| it.to_string().contains("within 300 s"))
        );
        drop(open);
        assert_eq!(turns(&limiter, 1).await, [0]);
    }
}
