//! The time, which a test can move.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use jiff::{SignedDuration, Timestamp};

/// The system's clock, and how far it has been moved. Clones move together.
#[derive(Clone, Debug, Default)]
pub struct Clock(Arc<AtomicI64>);

impl Clock {
    /// The present, to the millisecond, which is as exactly as a store keeps it.
    pub fn now(&self) -> Timestamp {
        let now = Timestamp::now().as_millisecond() + self.0.load(Ordering::Relaxed);
        Timestamp::from_millisecond(now).unwrap_or(Timestamp::MAX)
    }

    /// How far it is ahead of the system's clock.
    pub fn offset(&self) -> SignedDuration {
        SignedDuration::from_millis(self.0.load(Ordering::Relaxed))
    }

    /// Moves it on, or back if `seconds` is negative.
    pub fn advance(&self, seconds: i64) {
        self.0.fetch_add(seconds * 1000, Ordering::Relaxed);
    }
}
