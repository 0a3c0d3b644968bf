//! Files: the `access.paths` and `access.changes` policies, their patterns, and the files that a call touches.

mod arguments;
mod changes;
mod pattern;
mod policy;
mod secret_files;
mod touch;
mod values;

pub use changes::Changes;
pub use pattern::{PathPattern, Reach, Workspace};
pub use policy::Paths;
pub use secret_files::SECRET_FILES;
pub use touch::{Operation, Touch};
pub use values::variables;
