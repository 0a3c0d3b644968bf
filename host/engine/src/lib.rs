//! Decides events: the levels, the chain, approvals and the commit. No HTTP, and no policy's
//! logic.
//!
//! A [`Registry`] turns configuration into [`Policies`], an [`Engine`] opens [`Session`]s under them,
//! and [`Session::judge`] gives the final decision on one event.

mod accounts;
mod always;
mod approval;
mod attach;
mod backtest;
mod builtins;
mod chain;
mod change;
mod declined;
mod draft;
mod engine;
mod event_context;
mod finish_anyway;
mod gates;
mod gauges;
mod granted_calls;
mod instances;
mod judge;
mod labels;
mod ledger;
mod masking;
mod migration;
mod nested;
mod observer;
mod open;
mod pass;
mod policy;
mod proposal;
mod registry;
mod rules;
mod session;
mod shared;
mod snapshot;
mod spending;
mod teams;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod transaction;
mod tree;
mod uploads;
mod user_threads;
mod view;
mod waits;

pub use checkrein_store::{
    AuditRecord, CapBalance, PolicyRecord, SlotRequest, Step, Store, StoreError, add_usage,
};
pub use event_context::{Catalog, ContextOverrides, EventContext, Recording, day};
pub use finish_anyway::finish_anyway;
pub use gauges::PolicyStatus;
pub use granted_calls::GrantedServices;
pub use user_threads::UserThreads;

pub use accounts::Spender;
pub use always::{AlwaysApproval, always_approvals, revoke_always_approval};
pub use approval::{Answered, Approver, Consent, EXACT_SCOPE, Question, distinct, joined};
pub use backtest::{Candidate, Change, Example, OpenQuestions, Replay, Report, ShadowReporter};
pub use change::ChangeError;
pub use checkrein_model::Answer;
pub use draft::DraftPolicy;
pub use engine::{Engine, RulesSource};
pub use judge::{ChainDecision, OnDecision};
pub use labels::session_labels;
pub use ledger::{Hold, PendingCharge, PeriodCap};
pub use observer::{ModelCall, Observer};
pub use open::{OpenError, SessionSpec};
pub use pass::FAILURE_PREFIX;
pub use policy::{Policies, Policy};
pub use proposal::{ADD_POLICY, Proposal};
pub use registry::{AddError, Registry};
pub use rules::{AgentRules, Rules};
pub use session::Session;
pub use spending::{Spending, session_usage, spending};
pub use teams::{Membership, Teams};
pub use transaction::Transaction;
pub use uploads::UploadError;
