//! One governed run: an agent in a sandbox, behind the gateway, until it ends or is ended.
//!
//! A [`Run`] hands its task to a loop (`loops`), which gives turns to agents (`instance`), each in a
//! sandbox of its own (`sandbox`). A [`Governor`] judges it all, in this process or at a server. A person
//! can use the agent in a loop's place (`interactive`), and a [`Project`] keeps what lasts between runs.

mod adapter;
mod agent;
mod assignment;
mod builtin;
mod cancellation;
mod capture;
mod context;
mod egress;
mod error;
pub mod feature_table;
mod files;
mod governor;
mod instance;
mod instructions;
mod interactive;
mod loops;
mod mcp;
mod mission;
mod outcome;
mod permit_server;
mod project;
mod request_body;
mod run;
mod run_token;
mod sandbox;
mod script;
mod sealed_record;
mod session_chain;
mod session_locks;
mod timer;

pub use timer::RunTimer;

pub use adapter::{SavedLogin, pack_component, sample_run};
pub use agent::{Agent, NATIVE_LLM};
pub use assignment::{Assignment, LoopOptions};
pub use error::RunError;
pub use files::{ChangedFiles, History};
pub use governor::{Governor, Governors, LocalGovernors, remote};
pub use interactive::Interactive;
pub use loops::RunObserver;
pub use mcp::{FoundServer, FoundServers, ServerDefinition, ServerSandboxes, ServerStatus};
pub use mission::{Mission, MissionStore, Progress};
pub use outcome::RunOutcome;
pub use project::Project;
pub use run::{Report, Run, RunPlan};
pub use sandbox::{BackendChoice, SandboxAccess};
pub use session_locks::SessionLocks;
