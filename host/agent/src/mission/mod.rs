//! Missions, and where they are kept between runs.

mod record;
mod store;

pub use record::{Mission, Progress};
pub use store::{MissionFile, MissionStore};
