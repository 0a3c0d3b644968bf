//! Files: the `access.paths` policy, its patterns, and the files that a call touches.

mod pattern;
mod policy;
mod touch;

pub use pattern::{PathPattern, Reach, Workspace};
pub use policy::Paths;
pub use touch::{Operation, Touch};
