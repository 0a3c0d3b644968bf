//! What `checkrein serve` serves: the gateway behind accounts, and the REST API.
//!
//! `routes` has one file for each resource, written with the extractors and errors of `rest`.

mod accounts;
mod approvals;
mod config_files;
mod console;
mod door;
mod entrance;
mod follower;
mod limits;
mod listener;
mod metrics;
mod notices;
mod observer;
mod reach;
mod rest;
mod retention;
mod routes;
mod rulebook;
mod server;
mod stop;
mod tenants;
mod traffic;

pub use config_files::ConfigFiles;
pub use listener::Listener;
pub use retention::{enforce_retention, prune};
pub use rulebook::RulesError;
pub use server::{Server, ServerParts};
