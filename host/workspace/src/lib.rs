//! Checkpoints of a workspace: what its files were, who changed them, and putting them back.
//!
//! [`Checkpoints`] compares the files (`root`, `scan`) with what its database (`database`) last saw, and keeps each
//! of an agent's changes as a [`Step`]. A [`Plan`] takes steps back (`plan`, `restore`). `describe` makes them an event.

mod checkpoints;
mod coverage;
mod database;
mod describe;
mod error;
mod git;
mod plan;
mod restore;
mod root;
mod run_lock;
mod scan;
mod state;
#[cfg(test)]
mod tests;

pub use checkpoints::{Author, Checkpoints, Depth};
pub use coverage::Coverage;
pub use error::Error;
pub use git::{Git, MovedBranch};
pub use plan::{Plan, Selection};
pub use restore::Restored;
pub use run_lock::RunLock;
pub use state::{Change, Step, StepKind, Version};
