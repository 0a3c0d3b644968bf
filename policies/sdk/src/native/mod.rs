//! Outside Wasm, the host's interfaces are answered from the [`Trial`](crate::testing::Trial) that
//! is running on this thread. `wit/` documents each function.

#![allow(missing_docs, reason = "these mirror the WIT")]

mod acting;
mod reading;

use std::cell::RefCell;

pub use acting::{effects, http, llm, log, state};
pub use reading::{Presented, catalog, context, event, tools};

use crate::testing::{Effects, World};

/// One evaluation.
pub struct Running {
    pub world: World,
    pub event: Presented,
    pub effects: Effects,
}

thread_local! {
    pub static RUNNING: RefCell<Option<Running>> = const { RefCell::new(None) };
}

fn with<T>(act: impl FnOnce(&mut Running) -> T) -> T {
    RUNNING.with_borrow_mut(|running| {
        act(running.as_mut().expect("outside Wasm, only a `testing::Trial` can run a policy"))
    })
}
