//! Loads all that a configuration names: presets, layers, modules, adapters and providers. A command
//! says what it wants with [`ConfigOptions`], and gets a [`Setup`] or every mistake at once.

mod all_agents;
mod checks;
mod layers;
mod load;
mod modules;
mod options;
mod package_hosts;
mod program;
pub mod providers;
mod repository;
mod rule_spec;
mod starter;

pub use all_agents::{Agents, bundled_agents};
pub use checks::check_merged_network;
pub use layers::agent_settings;
pub use load::{Setup, UnloadedConfig, builtins, runtime};
pub use modules::module_files;
pub use options::ConfigOptions;
pub use package_hosts::{network_proposal, package_hosts};
pub use program::agent_of_program;
pub use rule_spec::{AgentSpec, RuleSpec};
pub use starter::starter_config;
