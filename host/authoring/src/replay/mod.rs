//! Replays: recorded sessions, the rules to try on them, and what can be learnt from them.

mod candidate;
mod exported;
mod history;
mod memberships;
pub mod report;
mod selection;
mod suggest;

pub use candidate::{CandidateOptions, LoadedCandidate, load_candidate};
pub use exported::ExportLine;
pub use history::History;
pub use selection::Selection;
pub use suggest::{Suggestions, suggest};
