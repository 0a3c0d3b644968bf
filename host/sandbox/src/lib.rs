//! Runs an agent's processes where they reach the workspace, the gateway and little else.
//!
//! [`native`] uses bubblewrap where it works, and otherwise whatever the kernel offers;
//! [`Isolation`] says which. Either way each command runs under a helper, which kills the
//! whole process tree when the command ends or the host lets go. Linux only.

mod error;
mod forward;
mod helper;
mod host;
mod native;
mod process;
mod proxy;
mod sandbox;
mod shebang;

pub use error::Error;
pub use helper::{HELPER_ARG, helper_main};
pub use host::{Host, Mode, find_program};
pub use native::{Patterns, native, native_on};
pub use process::{Output, Process, Tree};
pub use sandbox::{Command, Isolation, Sandbox, Spec};
