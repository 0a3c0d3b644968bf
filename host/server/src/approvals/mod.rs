//! Questions that wait for a person.
//!
//! A question from the gateway has a connection waiting on it, and the engine goes on by itself
//! when it is answered. One from `evaluate` has none: its event is stored with it, and decided
//! again once it is answered.

mod approver;
mod queue;
mod stored;
mod webhook;

pub use queue::ApprovalQueue;
pub use stored::{PendingEvent, sweep};

pub use webhook::{announce, signing_key};
