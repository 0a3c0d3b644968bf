//! What `checkrein serve` serves: the gateway behind accounts, and the REST API.
//!
//! `routes` has one file for each resource, written with the extractors and errors of `rest`.

mod accounts;
mod admission;
mod alerts;
mod approvals;
mod browser_sign_in;
mod config_files;
mod console;
mod export;
mod follower;
mod identity_provider;
mod key_uses;
mod limits;
mod listener;
mod mcp_host;
mod metrics;
mod notices;
mod observer;
mod request_log;
mod rest;
mod retention;
mod routes;
mod rules;
mod server;
mod session_access;
mod session_cache;
mod session_lookup;
mod session_opening;
mod stop;
mod visibility;
mod webhook;

pub use rules::RulesError;

pub use config_files::ConfigFiles;
pub use listener::Listener;
pub use retention::{enforce_retention, prune};
pub use server::{Server, ServerParts};
