//! The agents that can be run.

use checkrein_model::{ToolMap, Wire, hint};
use checkrein_runtime::Runtime;

use crate::RunError;
use crate::cli::{CliAgent, PACKS};

const BUILTIN: &str = "builtin";
/// One call to the model, with no tools and so no sandbox.
pub(crate) const NATIVE_LLM: &str = "native-llm";

/// An agent, ready to be run.
pub struct Agent {
    pub(crate) name: String,
    /// The program behind it, unless it is the built-in one.
    pub(crate) cli: Option<CliAgent>,
}

impl Agent {
    /// The name of every agent.
    pub fn names() -> impl Iterator<Item = &'static str> {
        PACKS.iter().map(|(name, _)| *name).chain([BUILTIN, NATIVE_LLM])
    }

    /// Checks that there is an agent of this name, without loading it.
    pub fn check_name(name: &str) -> Result<(), RunError> {
        if Self::names().any(|known| known == name) {
            return Ok(());
        }
        Err(RunError::UnknownAgent { name: name.into(), hint: hint(name, Self::names()) })
    }

    /// Loads an agent by name.
    pub async fn load(runtime: &Runtime, name: &str) -> Result<Self, RunError> {
        Self::check_name(name)?;
        let cli = match PACKS.iter().find(|(known, _)| *known == name) {
            Some((name, pack)) => Some(CliAgent::load(runtime, name, pack).await?),
            None => None,
        };
        Ok(Self { name: name.into(), cli })
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What its tools do, beyond those that every agent is known to have.
    pub fn tools(&self) -> ToolMap {
        self.cli.as_ref().map(|cli| cli.tools().clone()).unwrap_or_default()
    }

    /// The wires that it speaks, best first.
    pub fn wires(&self) -> &[Wire] {
        self.cli.as_ref().map_or(&Wire::ALL, CliAgent::wires)
    }
}
