//! Deciding events with no agent and no server, in sessions that live in memory.

mod line;
mod sessions;

pub use line::Line;
pub(crate) use line::parse_time;
pub use sessions::OfflineSessions;
