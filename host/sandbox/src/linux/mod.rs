//! The back ends.

mod container;
mod forward;
mod helper;
mod native;
mod plan;
mod shebang;

pub use container::container;
pub use helper::helper_main;
pub use native::{native, native_on};
