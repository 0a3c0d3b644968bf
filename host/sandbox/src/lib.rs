//! Runs an agent's processes where they reach the workspace, the gateway and little else.
//!
//! [`native`] uses namespaces, made by bubblewrap or by the helper, and a weaker mode only if it is
//! told to; [`Isolation`] says which. [`container`] uses Docker or Podman. In all of them each command runs
//! under a helper, which kills the whole process tree when the command ends or the host lets go.
//! Linux only.

mod container;
mod error;
mod forward;
mod helper;
mod host;
mod native;
mod plan;
mod process;
mod sandbox;
mod shebang;

pub use container::{Brand, Engine, Image, Limits, Unusable, Whereabouts, container};
pub use error::Error;
pub use helper::{HELPER_ARG, helper_main};
pub use host::{Host, Mode, find_program};
pub use native::{native, native_on};
pub use plan::Patterns;
pub use process::{Output, Process, Tree};
pub use sandbox::{Command, Isolation, Sandbox, Spec};
