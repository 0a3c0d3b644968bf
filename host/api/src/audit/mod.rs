//! How the audit trail is asked for and shown, over REST and by `checkrein audit` alike.

mod filter;
mod pages;
mod record;

pub use filter::{AuditFilter, moment};
pub use pages::Pages;
pub use record::{APPROVAL_ANSWERED, APPROVAL_CONCLUDED, ChainReport, ChainedRecord, Record};

pub const AUDIT: &str = "/v1/audit";
