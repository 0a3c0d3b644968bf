//! The smaller commands, and the manual's examples.

mod approvals;
mod docs;
pub mod doctor;
mod eval;
mod sessions;
