//! What an author wants to know of a guest, and a running host does not keep.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use wasmtime::WasmBacktrace;

use crate::GuestError;

/// Frames that only say that there was a panic.
const PANIC_FRAMES: [&str; 6] =
    ["panicking", "rust_panic", "rust_begin_unwind", "backtrace", "abort", "__rust_"];

/// Collects the logs and the memory use of the guests that judge an event.
#[derive(Debug, Default)]
pub struct Probe {
    log: Mutex<String>,
    memory: AtomicUsize,
}

impl Probe {
    /// What they have logged or printed since the last call, and the backtrace of any trap.
    pub fn take_log(&self) -> String {
        std::mem::take(&mut self.log.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// The most memory that one of them has had, in bytes.
    pub fn memory(&self) -> usize {
        self.memory.load(Ordering::Relaxed)
    }

    pub(crate) fn append_log(&self, text: &str) {
        let mut log = self.log.lock().unwrap_or_else(PoisonError::into_inner);
        log.extend([text, if text.ends_with('\n') { "" } else { "\n" }]);
    }

    pub(crate) fn note_memory(&self, bytes: usize) {
        self.memory.fetch_max(bytes, Ordering::Relaxed);
    }
}

/// The calls that led to a trap, innermost first.
pub fn backtrace(error: &wasmtime::Error) -> Option<String> {
    // Of the host's own errors, only a timeout needs a backtrace. The others already say which call failed.
    if error.downcast_ref::<GuestError>().is_some_and(|it| !matches!(it, GuestError::Time(_))) {
        return None;
    }
    let frames = error.downcast_ref::<WasmBacktrace>()?.frames().iter();
    let names = frames.map(|frame| match frame.func_name() {
        Some(name) => format!("{:#}", rustc_demangle::demangle(name)),
        None => format!("function {}", frame.func_index()),
    });
    let own = names.filter(|name| !PANIC_FRAMES.iter().any(|word| name.contains(word)));
    Some(own.fold("backtrace:".into(), |text, name| format!("{text}\n  {name}")))
}
