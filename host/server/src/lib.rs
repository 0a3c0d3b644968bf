//! What `checkrein serve` serves: the gateway behind accounts, and the REST API.
//!
//! `routes` has one file for each resource, written with the extractors and errors of `api`.

mod accounts;
mod api;
mod approvals;
mod audit;
mod console;
mod door;
mod entrance;
mod follower;
mod limits;
mod metrics;
mod notices;
mod reach;
mod retention;
mod routes;
mod rulebook;
mod server;
mod stop;
mod tenants;
mod traffic;

pub use approvals::{Answer, signing_key};
pub use audit::{AuditFilter, ChainReport, ChainedRecord, moment};
pub use retention::{enforce_retention, prune};
pub use routes::Handler;
pub use rulebook::{
    AgentPlan, Blueprint, ConfigSource, Configuration, LoadStatus, Manifests, RulesError, Trigger,
    stored_uploads,
};
pub use server::{Server, ServerParts};
