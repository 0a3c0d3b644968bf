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
mod key;
mod list;
mod module;
mod policy;
mod records;
pub mod report;
pub mod run;
mod session;
mod shadow;
mod team;
mod user;
mod version;

pub use always::{ALWAYS, AlwaysApproval};
pub use approval::{APPROVALS, Approval, ApprovalState, Choice, ChoiceAction, ChoiceScope};
pub use audit::{
    APPROVAL_ANSWERED, APPROVAL_CONCLUDED, AUDIT, AuditFilter, ChainReport, ChainedRecord, Pages,
    Record, moment,
};
pub use client::{Client, ClientError, Connection, Events, Notice, SavedLogin, complete_id, short};
pub use decision::{DecisionResponse, Evaluation, NamedEvaluation};
pub use error::{ErrorBody, ErrorDetail, FieldProblem};
pub use key::{KEYS, Key, KeyRole, LOGINS, LoginKey, LoginSecret, NewKey, NewLogin};
pub use list::List;
pub use module::{Handler, Module, Preview};
pub use policy::{Agent, NewPolicy, POLICIES, Policy, PolicySource, flat_entry};
pub use records::{Records, StoredRecords};
pub use session::{NewSession, SESSIONS, Session};
pub use shadow::ShadowQuery;
pub use team::{TEAM_HEADER, TEAMS, Team, TeamKeys};
pub use user::{NewUser, RemovedUser, USERS, User};
pub use version::{version_of, with_earlier};

pub const EVENTS: &str = "/v1/events";
