//! The `orchestration.` policies: bounds on an agent that works unattended or starts others.

mod blast_radius;
mod file_changes;
mod purpose_guard;
mod read_only_os;
mod removal;
mod spawn_bounds;
mod worktree_guard;

pub use blast_radius::BlastRadius;
pub use purpose_guard::PurposeGuard;
pub use read_only_os::ReadOnlyOs;
pub use spawn_bounds::SpawnBounds;
pub use worktree_guard::WorktreeGuard;

/// The tool with which an Omnigent agent hands work to another.
const SESSION_SEND: &str = "sys_session_send";
