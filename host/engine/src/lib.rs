//! Decides events: the three levels, the chain, approvals and the commit. No HTTP, and no policy's
//! logic.
//!
//! A [`Registry`] turns configuration into [`Policies`], an [`Engine`] opens [`Session`]s under
//! them, and [`Session::judge`] gives the final word on one event.

mod approval;
mod attach;
mod backtest;
mod builtins;
mod catch_up;
mod chain;
mod change;
mod draft;
mod engine;
mod gates;
mod instances;
mod judge;
mod labels;
mod ledger;
mod masking;
mod migration;
mod nested;
mod occasion;
mod open;
mod outside;
mod pass;
mod policy;
mod proposal;
mod registry;
mod rules;
mod session;
mod sitting;
mod snapshot;
mod spending;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
#[cfg(test)]
mod tests;
mod view;

pub use approval::{Consent, EXACT_SCOPE, Overseer, Question, Reply, distinct, joined};
pub use backtest::{Candidate, Change, Example, Replay, Report, Shadows};
pub use change::ChangeError;
pub use checkrein_store::{AuditRecord, PolicyRecord, Room, SlotRequest, Step, Store, StoreError};
pub use draft::Draft;
pub use engine::Engine;
pub use judge::Finding;
pub use labels::session_labels;
pub use ledger::{Hold, ModelCall};
pub use occasion::{Catalog, Occasion, Pretence, Recording};
pub use open::{OpenError, SessionSpec};
pub use outside::Outside;
pub use policy::{Policies, Policy};
pub use proposal::{ADD_POLICY, Proposal};
pub use registry::{AddError, Registry};
pub use rules::{AgentRules, Rules};
pub use session::Session;
pub use spending::{Spending, session_usage, spending};
