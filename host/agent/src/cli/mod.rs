//! Agents that are programs, prepared by an adapter component.

mod launch;

use std::path::{Path, PathBuf};

use checkrein_model::{Document, ToolMap, Wire};
use checkrein_runtime::{Adapter, Launch, ResolvedRun, Runtime};

pub use launch::{command, write_files};

use crate::RunError;

const RENDERER: &[u8] = include_bytes!("../../../../components/renderer.wasm");

pub const PACKS: &[(&str, &[u8])] = &[
    ("kilo", include_bytes!("../../../../adapters/kilo/pack.yaml")),
    ("claude-code", include_bytes!("../../../../adapters/claude-code/pack.yaml")),
    ("pi", include_bytes!("../../../../adapters/pi/pack.yaml")),
];

/// An adapter and the pack that it interprets.
pub struct CliAgent {
    name: String,
    adapter: Adapter,
    pack: String,
    description: Launch,
}

impl CliAgent {
    pub async fn load(runtime: &Runtime, name: &str, pack: &[u8]) -> Result<Self, RunError> {
        let pack = Document::parse(Path::new("pack.yaml"), pack)
            .map_err(|error| failed(name, error))?
            .value()
            .to_string();
        let adapter =
            Adapter::load(runtime, RENDERER).await.map_err(|error| failed(name, error))?;
        let description = adapter.describe(&pack).await.map_err(|error| failed(name, error))?;
        Ok(Self { name: name.into(), adapter, pack, description })
    }

    pub fn wires(&self) -> &[Wire] {
        &self.description.wires
    }

    pub fn tools(&self) -> &ToolMap {
        &self.description.tools
    }

    /// Finds the program at `command`, or else by its usual name.
    pub fn find_program(&self, command: Option<&Path>) -> Result<PathBuf, RunError> {
        let program = command.unwrap_or(Path::new(&self.description.program));
        checkrein_sandbox::find_program(program).ok_or_else(|| RunError::MissingProgram {
            program: program.into(),
            install: self.description.install.clone(),
        })
    }

    /// How to start the agent, checked.
    pub async fn render(&self, run: ResolvedRun) -> Result<Launch, RunError> {
        let launch = self
            .adapter
            .render(&self.pack, run)
            .await
            .map_err(|error| failed(&self.name, error))?;
        launch::check(&launch).map_err(|error| failed(&self.name, error))?;
        Ok(launch)
    }
}

fn failed(agent: &str, cause: impl ToString) -> RunError {
    RunError::Adapter { agent: agent.into(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests;
