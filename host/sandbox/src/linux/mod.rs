//! The back ends.

mod container;
mod forward;
mod helper;
mod native;
mod plan;
mod shebang;
mod watcher;

pub use container::container;
pub use helper::helper_main;
pub use native::{native, native_on};
pub use plan::UsersGit;
pub use watcher::FolderWatcher;
