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
mod timer;

pub use timer::{Pause, RunTimer};

pub use adapter::{pack_component, sample_run};
pub use agent::{Agent, NATIVE_LLM};
pub use assignment::{Assignment, LoopOptions};
pub use error::RunError;
pub use governor::{Governor, Judged, LocalGovernor, remote};
pub use loops::RunObserver;
pub use mission::{Mission, MissionFile, MissionStore, Progress};
pub use outcome::RunOutcome;
pub use run::{Report, Run, RunPlan};
pub use sandbox::{Backend, SandboxAccess};
pub use session_locks::{SessionLock, SessionLocks};
