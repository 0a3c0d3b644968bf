//! The REST API's types, which the server writes and every client reads, and a [`Client`].
//!
//! A type that only the console reads stays beside its route, in the server.
#![allow(
    missing_docs,
    reason = "a field's name is the API's own, and has a comment where that says too little"
)]

mod always;
mod approval;
mod audit;
mod client;
mod decision;
mod error;
mod list;
mod module;
mod policy;
mod records;
pub mod run;
mod session;
mod shadow;

pub use always::{ALWAYS, AlwaysApproval};
pub use approval::{APPROVALS, Approval, ApprovalState, Choice, ChoiceAction, ChoiceScope};
pub use audit::{AUDIT, AuditFilter, ChainReport, ChainedRecord, Pages, Record, moment};
pub use client::{Client, ClientError, Connection, Events, Notice, complete_id, short};
pub use decision::{DecisionResponse, Evaluation, NamedEvaluation};
pub use error::{ErrorBody, ErrorDetail, FieldProblem};
pub use list::List;
pub use module::{Handler, Module, Preview};
pub use policy::{Agent, NewPolicy, POLICIES, Policy, PolicySource, flat_entry};
pub use records::{Records, StoredRecords};
pub use session::{NewSession, SESSIONS, Session};
pub use shadow::ShadowQuery;
