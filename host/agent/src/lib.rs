//! One governed run: an agent in a sandbox, behind the gateway, until it ends or is ended.

mod agent;
mod builtin;
mod capture;
mod cli;
mod clock;
mod egress;
mod error;
mod governor;
mod loops;
mod run;
mod script;

pub use agent::{Agent, NATIVE_LLM};
pub use cli::{pack_component, sample_run, unrouted};
pub use clock::{Clock, Pause};
pub use error::RunError;
pub use governor::{Admission, Governor, LocalGovernor};
pub use loops::{Journal, Mission, Progress};
pub use run::{Backend, Onlooker, Outcome, Report, Run, RunPlan, Terms};
