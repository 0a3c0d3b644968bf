//! The options that choose a configuration and its layers.

use std::path::PathBuf;

use checkrein_config::Preset;
use checkrein_model::hint;
use checkrein_setup::ConfigOptions;

#[derive(Clone, Default, clap::Args)]
pub struct ConfigArgs {
    /// The configuration file to read in the place of ~/.config/checkrein/config.yaml
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// observe, balanced, locked-down or none; `run` uses balanced where there is no policy
    #[arg(long, value_name = "NAME", value_parser = preset)]
    pub preset: Option<Preset>,

    /// A file of agent settings and policies, laid over the configuration's `agent` block
    #[arg(long, value_name = "FILE")]
    pub agent_config: Option<PathBuf>,

    /// kilo (the default), another agent in `adapter list`, builtin, or an entry of `agents`
    #[arg(long, value_name = "NAME")]
    pub agent: Option<String>,

    /// Apply this entry of `workspaces.instances`
    #[arg(long, value_name = "ID")]
    pub workspace: Option<String>,

    /// Apply this entry of `routes`
    #[arg(long, value_name = "NAME")]
    pub route: Option<String>,
}

pub fn preset(name: &str) -> Result<Preset, String> {
    let found = Preset::ALL.into_iter().find(|preset| preset.name() == name);
    found.ok_or_else(|| hint(name, Preset::ALL.map(Preset::name)))
}

impl From<ConfigArgs> for ConfigOptions {
    fn from(
        ConfigArgs { config, preset, agent_config, agent, workspace, route }: ConfigArgs,
    ) -> Self {
        Self { preset, agent_config, agent, workspace, route, ..Self::file(config) }
    }
}
