//! Questions that wait for a person.
//!
//! A question from the gateway has a connection waiting on it, and the engine goes on by itself
//! when it is answered. One from `evaluate` has none: its event is stored with it, and decided
//! again once it is answered.

mod approver;
mod queue;
mod records;
mod rights;
mod stored;

pub use queue::ApprovalQueue;
pub use records::answered;
pub use rights::{Rights, shown_to};
pub use stored::{PendingEvent, sweep};
