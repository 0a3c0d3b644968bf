//! The limit on a guest's memory.

use checkrein_model::Claim;
use wasmtime::ResourceLimiter;

use crate::GuestError;

/// A call may always grow by this much, so that others' large calls cannot fail a small one.
const ALWAYS_GRANTED: usize = 4 << 20;

/// What one call's growth counts against, beside the guest's own limit. Each claim has its limit in MiB.
pub struct SharedMemory {
    /// Among the calls for one user.
    pub user: (Claim, u32),
    /// Among all calls.
    pub total: (Claim, u32),
}

/// One allowance for all of a guest's memories and tables together.
pub struct Memory {
    limit_mb: u32,
    used: usize,
    /// Present during a call that shares memory with others.
    pub shared: Option<SharedMemory>,
}

impl Memory {
    pub fn new(limit_mb: u32) -> Self {
        Self { limit_mb, used: 0, shared: None }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// Passing the limit traps, so that a guest cannot carry on after a failed allocation and
    /// answer with half its work done.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > (self.limit_mb as usize) << 20 {
            return Err(GuestError::Memory(self.limit_mb).into());
        }
        let claims = self
            .shared
            .iter_mut()
            .flat_map(|it| [(&mut it.user, "one user's"), (&mut it.total, "all")]);
        for ((claim, limit_mb), whose) in claims {
            // If an admin has given a guest more than the shared limit, it can use that while no other
            // guest needs any.
            let limit_mb = self.limit_mb.max(*limit_mb);
            let is_small = claim.amount() + bytes <= ALWAYS_GRANTED;
            if !claim.grow(bytes, if is_small { usize::MAX } else { (limit_mb as usize) << 20 }) {
                return Err(GuestError::SharedMemory { whose, limit_mb }.into());
            }
        }
        Ok(true)
    }
}

impl ResourceLimiter for Memory {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current).saturating_mul(size_of::<usize>()))
    }

    fn instances(&self) -> usize {
        256
    }

    /// Each memory reserves gigabytes of address space, however small it is.
    fn memories(&self) -> usize {
        4
    }

    fn tables(&self) -> usize {
        256
    }
}
