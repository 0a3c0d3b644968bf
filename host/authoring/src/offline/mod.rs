//! Deciding events with no agent and no server, in sessions that live in memory.

mod line;
mod sessions;

pub use line::Line;
pub(crate) use line::moment;
pub use sessions::OfflineSessions;
