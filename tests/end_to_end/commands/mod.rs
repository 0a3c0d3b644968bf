//! The smaller commands, and the manual's examples.

mod approvals;
pub mod doctor;
mod eval;
mod sessions;
