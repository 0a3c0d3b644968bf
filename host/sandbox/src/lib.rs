//! Runs an agent's processes where they reach the workspace, the gateway and little else.
//!
//! Each back end is a function that gives a [`Sandbox`]. [`native`] uses namespaces, made by bubblewrap
//! or by the helper, and a weaker mode only if it is told to; [`Isolation`] says which. [`container`]
//! uses Docker or Podman. In all of them each command runs under a helper, which kills the whole
//! process tree when the command ends, or when the host closes the helper's input or dies.
//!
//! `linux` holds the back ends, and all of Checkrein's code that needs Linux. Elsewhere, `unsupported`
//! stands in for it.
#![cfg_attr(
    not(target_os = "linux"),
    allow(dead_code, unused_imports, reason = "only the back ends use them")
)]

mod container_engine;
mod error;
mod host;
mod jobs;
#[cfg(target_os = "linux")]
mod linux;
mod patterns;
mod private_folder;
mod process;
mod sandbox;
mod terminal;
#[cfg(not(target_os = "linux"))]
mod unsupported;

#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
use unsupported as platform;

pub use container_engine::{Engine, EngineError, EngineKind, EngineLocation, Image};
pub use error::Error;
pub use host::{Host, Mode, find_program};
pub use jobs::Jobs;
pub use patterns::Patterns;
pub use platform::{FolderWatcher, UsersGit, container, helper_main, native, native_on};
pub use process::{Output, Process, ProcessTree};
pub use sandbox::{Command, GitSync, Isolation, Limits, Mechanism, Sandbox, Spec};
pub use terminal::{TerminalInput, TerminalOutput, TerminalReader};

/// The first argument with which [`Spec::helper`](crate::Spec::helper) is started.
pub const HELPER_ARG: &str = "__sandbox-helper";
