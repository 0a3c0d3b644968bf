//! The limit on what a guest says: its log, standard output, reason and effects.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use checkrein_model::Vault;
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use crate::{GuestError, Probe};

/// What each piece of output costs besides its bytes, so that empty ones cannot pile up.
const OVERHEAD: usize = 32;

/// One allowance, shared by clones.
#[derive(Clone)]
pub struct Output {
    limit_kb: u32,
    used: Arc<AtomicUsize>,
    listeners: Arc<Mutex<Listeners>>,
}

/// The vault and the probe of the call that is under way.
#[derive(Clone, Default)]
pub struct Listeners {
    /// The originals that must stay out of the log.
    pub vault: Option<Arc<Vault>>,
    pub probe: Option<Arc<Probe>>,
}

impl Output {
    pub fn new(limit_kb: u32) -> Self {
        Self { limit_kb, used: Arc::default(), listeners: Arc::default() }
    }

    pub fn listeners(&self) -> MutexGuard<'_, Listeners> {
        self.listeners.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn reset(&self) {
        self.used.store(0, Ordering::Relaxed);
    }

    pub fn spend(&self, bytes: usize) -> Result<(), GuestError> {
        let cost = bytes + OVERHEAD;
        if self.used.fetch_add(cost, Ordering::Relaxed) + cost > (self.limit_kb as usize) << 10 {
            return Err(GuestError::Output(self.limit_kb));
        }
        Ok(())
    }

    pub fn log(&self, bytes: &[u8]) -> Result<(), GuestError> {
        self.spend(bytes.len())?;
        self.show(&String::from_utf8_lossy(bytes));
        Ok(())
    }

    /// Logs text without charging the guest for it.
    pub fn show(&self, text: &str) {
        let Listeners { vault, probe } = self.listeners().clone();
        let shown = || vault.as_ref().map_or(text.into(), |vault| vault.conceal(text));
        tracing::debug!(target: "checkrein::guest", "{:?}", shown());
        probe.inspect(|probe| probe.append_log(&shown()));
    }
}

impl IsTerminal for Output {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Output {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    /// Only WASI 0.3 would use this, and it is not linked.
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(tokio::io::sink())
    }
}

impl OutputStream for Output {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.log(&bytes).map_err(|failure| StreamError::Trap(failure.into()))
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(1 << 16)
    }
}

#[async_trait::async_trait]
impl Pollable for Output {
    async fn ready(&mut self) {}
}
