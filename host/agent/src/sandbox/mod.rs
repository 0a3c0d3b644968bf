//! A run's sandboxes: what they are made with, what they allow, and making them.

mod access;
mod backend;
mod factory;
mod network;

pub use access::SandboxAccess;
pub use backend::BackendChoice;
pub use factory::{RunSandbox, SandboxFactory};
pub use network::SandboxNetwork;
