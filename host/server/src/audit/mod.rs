//! How the audit trail is asked for and shown, over REST and by `checkrein audit` alike.

mod filter;
mod pages;
mod view;

pub use filter::{AuditFilter, moment};
pub use pages::Pages;
pub use view::{ChainReport, ChainedRecord, Record};
