//! What all the agents of a run share.

use crate::Governor;
use crate::cancellation::Cancellation;
use crate::files::FileGuard;
use crate::sandbox::SandboxFactory;

#[derive(Clone, Copy)]
pub struct RunContext<'a> {
    pub sandboxes: &'a SandboxFactory,
    pub governor: &'a dyn Governor,
    pub cancellation: &'a Cancellation,
    pub files: &'a FileGuard,
}
