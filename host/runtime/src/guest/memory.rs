//! The limit on a guest's memory.

use wasmtime::ResourceLimiter;

use crate::Failure;

/// One allowance for all of a guest's memories and tables together.
pub struct Memory {
    limit_mb: u32,
    used: usize,
}

impl Memory {
    pub fn new(limit_mb: u32) -> Self {
        Self { limit_mb, used: 0 }
    }

    pub fn used(&self) -> usize {
        self.used
    }

    /// Passing the limit traps, so that a guest cannot carry on after a failed allocation and
    /// answer with half its work done.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        self.used = self.used.saturating_add(bytes);
        if self.used > (self.limit_mb as usize) << 20 {
            return Err(Failure::Memory(self.limit_mb).into());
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
