//! What the author of a policy works with: projects, scenarios, signing, and deciding events offline,
//! both new ones and recorded ones.

mod component;
mod enforce;
mod entry;
mod event_view;
pub mod offline;
mod project;
pub mod replay;
mod scenario;
mod signing;

pub use component::{Component, load_error, relative_to_cwd};
pub use enforce::enforce_in_file;
pub use entry::EntryOptions;
pub use event_view::event_as_seen;
pub use project::{ComponentSources, Language};
pub use scenario::{
    Difference, Scenario, ScenarioFailure, ScenarioResult, ScenarioRunner, read_scenarios,
};
pub use signing::generate_key;
