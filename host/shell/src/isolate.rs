//! Keeps the parser's panics, stack and time away from the caller.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, Once, PoisonError, mpsc};
use std::thread::{self, JoinHandle};

use crate::limits::{TIMEOUT, Unreadable};

/// This only reserves address space: just the pages that are used cost memory.
const STACK_BYTES: usize = 256 << 20;
const LATE_WORKERS: usize = 2;

thread_local!(static QUIET: Cell<bool> = const { Cell::new(false) });

/// Calls the parser. If it panics, nothing is printed and the text counts as not parsing.
pub fn catch_parser_panic<T>(parse: impl FnOnce() -> T) -> Result<T, Unreadable> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if !QUIET.get() {
                report(panic);
            }
        }));
    });
    QUIET.set(true);
    let outcome = panic::catch_unwind(AssertUnwindSafe(parse));
    QUIET.set(false);
    outcome.map_err(|_| Unreadable::Syntax)
}

/// Runs `work` on a thread of its own, and waits a limited time.
///
/// The tokenizer takes quadratic time on some text, and that text cannot be recognised without
/// tokenizing it. A worker that runs out of time is left to finish, and no more are started while too
/// many are late.
pub fn on_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Unreadable> {
    if late_workers().len() >= LATE_WORKERS {
        return Err(Unreadable::Work);
    }
    let (sender, receiver) = mpsc::channel();
    let worker = thread::Builder::new()
        .name("shell-reader".into())
        .stack_size(STACK_BYTES)
        .spawn(move || _ = sender.send(work()))
        .map_err(|_| Unreadable::Work)?;
    receiver.recv_timeout(TIMEOUT).map_err(|_| {
        late_workers().push(worker);
        Unreadable::Work
    })
}

fn late_workers() -> MutexGuard<'static, Vec<JoinHandle<()>>> {
    static LATE: Mutex<Vec<JoinHandle<()>>> = Mutex::new(Vec::new());
    let mut late = LATE.lock().unwrap_or_else(PoisonError::into_inner);
    late.retain(|worker| !worker.is_finished());
    late
}
