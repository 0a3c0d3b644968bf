//! What a command's options say about its configuration.

use std::path::PathBuf;

use checkrein_config::{Preset, folders};

/// Which files to read, and which of their layers to apply.
#[derive(Clone, Default)]
pub struct ConfigOptions {
    /// The configuration file.
    pub config: Option<PathBuf>,
    /// The preset, in the place of the file's.
    pub preset: Option<Preset>,
    /// A file of agent settings, laid over all the other layers.
    pub agent_config: Option<PathBuf>,
    /// An agent, or an entry of `agents`.
    pub agent: Option<String>,
    /// An entry of `workspaces.instances`.
    pub workspace: Option<String>,
    /// An entry of `routes`.
    pub route: Option<String>,
    /// The folder whose `.checkrein.yaml` may choose the agent.
    pub repository: Option<PathBuf>,
    /// Whether the command governs agents itself, and so is never left without policies by default.
    pub governs: bool,
    /// Whether the one agent that is installed takes the place of the usual one, if that is missing and none is named.
    pub finds_agent: bool,
    /// Whether a person uses the agent's own interface.
    pub interactive: bool,
}

impl ConfigOptions {
    /// This file, or else the user's own if they have one, and nothing else.
    pub fn file(config: Option<PathBuf>) -> Self {
        // A link that leads nowhere is reported, and not taken for a wish to have no configuration.
        let own = || folders::config_file().filter(|path| path.symlink_metadata().is_ok());
        Self { config: config.or_else(own), ..Self::default() }
    }
}
