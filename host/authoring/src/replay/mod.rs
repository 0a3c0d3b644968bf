//! Gathers what a replay needs: recorded sessions, and the rules to try on them.

mod candidate;
mod exported;
mod history;
mod selection;

pub use candidate::{CandidateOptions, load_candidate};
pub use exported::ExportLine;
pub use history::History;
pub use selection::Selection;
