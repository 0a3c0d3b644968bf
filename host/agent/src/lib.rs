//! One governed run: an agent in a sandbox, behind the gateway, until it ends or is ended.
//!
//! A [`Run`] hands its task to a loop (`loops`), which gives turns to agents (`instance`), each in a
//! sandbox of its own (`sandbox`). A [`Governor`] judges it all, in this process or at a server.

mod adapter;
mod agent;
mod assignment;
mod builtin;
mod cancellation;
mod capture;
mod clock;
mod context;
mod egress;
mod error;
mod governor;
mod instance;
mod instructions;
mod loops;
mod mission;
mod outcome;
mod run;
mod sandbox;
mod script;
mod session_locks;

pub use adapter::{pack_component, sample_run};
pub use agent::{Agent, NATIVE_LLM};
pub use assignment::{Assignment, LoopOptions};
pub use clock::{Clock, Pause};
pub use error::RunError;
pub use governor::{Admission, Governor, LocalGovernor, remote};
pub use loops::Onlooker;
pub use mission::{Mission, MissionFile, Progress, Shelf};
pub use outcome::Outcome;
pub use run::{Report, Run, RunPlan};
pub use sandbox::{Backend, Terms};
pub use session_locks::{Note, Notes};
