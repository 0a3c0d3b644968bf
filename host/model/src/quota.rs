//! Counting how much of something is in use, such as memory or open requests.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The sum of all the claims on one thing. Clones count together.
#[derive(Clone, Debug, Default)]
pub struct Quota(Arc<AtomicUsize>);

impl Quota {
    /// A claim on nothing yet.
    pub fn claim(&self) -> Claim {
        Claim { quota: self.clone(), amount: 0 }
    }

    /// How much is claimed.
    pub fn used(&self) -> usize {
        self.0.load(Ordering::Relaxed)
    }
}

/// A part of a [`Quota`], which is given back when this is dropped.
#[derive(Debug)]
pub struct Claim {
    quota: Quota,
    amount: usize,
}

impl Claim {
    /// Claims more, unless all the claims together would then pass `limit`.
    #[must_use]
    pub fn grow(&mut self, more: usize, limit: usize) -> bool {
        let within = |used: usize| used.checked_add(more).filter(|sum| *sum <= limit);
        let fits = self.quota.0.fetch_update(Ordering::Relaxed, Ordering::Relaxed, within).is_ok();
        self.amount += if fits { more } else { 0 };
        fits
    }

    /// How much it holds.
    pub fn amount(&self) -> usize {
        self.amount
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.quota.0.fetch_sub(self.amount, Ordering::Relaxed);
    }
}
