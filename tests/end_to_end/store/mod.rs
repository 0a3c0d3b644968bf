//! The store: its audit trail, its formats, its replicas and their failures.

mod audit;
mod audit_hash;
mod backups;
mod data_folder;
mod faults;
pub mod released;
mod replicas;
