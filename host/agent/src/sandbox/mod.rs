//! A run's sandboxes: what they are made with, what they allow, and making them.

mod access;
mod authorities;
mod backend;
mod factory;

pub use access::SandboxAccess;
pub use backend::BackendChoice;
pub use factory::{RunSandbox, SandboxFactory};
