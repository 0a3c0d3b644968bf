//! Files: the `access.paths` and `access.changes` policies, their patterns, and the files that a call touches.

mod arguments;
mod changes;
mod pattern;
mod policy;
mod touch;
mod values;

pub use arguments::{sees_only_names, takes_files};
pub use changes::Changes;
pub use pattern::{PathPattern, Reach, Workspace};
pub use policy::Paths;
pub use touch::{Operation, Touch};
