//! What the commands that play scenarios take.

use std::path::PathBuf;

use checkrein_authoring::{
    ComponentSources, Scenario, ScenarioRunner, read_scenarios, relative_to_cwd,
};
use checkrein_config::{CommandError, Place};

use super::component::built;

#[derive(clap::Args)]
pub struct ScenarioArgs {
    /// Scenario files, or folders of them [default: the project's `scenarios`]
    paths: Vec<PathBuf>,

    /// The component to play them on [default: the project's]
    #[arg(long, value_name = "FILE")]
    module: Option<PathBuf>,

    /// Only the scenarios whose name holds this
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
}

impl ScenarioArgs {
    /// Reads the scenarios, and then builds and loads the module, if there is one.
    pub async fn open(&self) -> Result<(ScenarioRunner, Vec<(Scenario, Place)>), CommandError> {
        let is_complete = self.module.is_some() && !self.paths.is_empty();
        let project = if is_complete { None } else { ComponentSources::around_here()? };
        let usual =
            project.as_ref().map(|project| relative_to_cwd(&project.folder.join("scenarios")));
        let usual = usual.filter(|folder| self.paths.is_empty() && folder.is_dir());
        let scenarios =
            read_scenarios(&[&self.paths, usual.as_slice()].concat(), self.filter.as_deref())?;
        let module = self.module.clone().map(Ok).or_else(|| project.as_ref().map(built));
        Ok((ScenarioRunner::new(module.transpose()?.as_deref()).await?, scenarios))
    }
}
