//! Agents that are programs, prepared by an adapter component.

mod bundled;
mod features;
mod host_keys;
mod launch;
mod login;
mod manifest;
mod personal;
mod sample;
pub mod settings_file;
mod source;

use std::path::{Path, PathBuf};

use axum::Router;
use checkrein_config::Document;
use checkrein_gateway::Route;
use checkrein_runtime::{Adapter, Launch, ResolvedRun, Runtime};
use serde_json::Value;

use crate::RunError;
pub use bundled::{PACKS, pack_component, renderer};
pub use features::{Features, secret_name};
use host_keys::HostKeys;
pub use launch::{command, write_files};
pub use login::{SavedLogin, check_login};
pub use sample::{sample_run, sample_run_on};
pub use source::name as name_of;

/// An adapter, the pack that it interprets and the settings that it passes on.
#[derive(Clone)]
pub struct CliAgent {
    name: String,
    adapter: Adapter,
    pack: String,
    features: Features,
    pub description: Launch,
    pub host_keys: HostKeys,
}

impl CliAgent {
    pub async fn builtin(renderer: Adapter, name: &str, pack: &[u8]) -> Result<Self, RunError> {
        let pack = Document::parse(Path::new("pack.yaml"), pack).map_err(|it| failed(name, it))?;
        Self::new(renderer, name, pack.value().to_string()).await.map_err(|it| failed(name, it))
    }

    /// Loads a pack's folder or a component, and tries it on each wire with the default settings.
    pub async fn third_party(runtime: &Runtime, path: &Path) -> Result<Self, String> {
        let (adapter, pack) = if path.is_dir() {
            if runtime.trust().require_signature {
                return Err("a folder cannot be signed, and `trust.require_signature` is on. Make it a file with `checkrein adapter build --key`".into());
            }
            let pack = source::pack(path)?.to_string();
            (renderer(runtime).await.map_err(|error| error.to_string())?, pack)
        } else if path.extension().is_some_and(|extension| extension == "wasm") {
            let bytes = source::read(path, Runtime::MAX_COMPONENT_BYTES)?;
            let adapter = Adapter::load(runtime, &bytes).await.map_err(|it| it.to_string())?;
            let pack = adapter.pack.clone().unwrap_or("null".into());
            (adapter, pack)
        } else {
            return Err("it is neither a folder that holds a pack.yaml nor a `.wasm` file".into());
        };
        let mut agent = Self::new(adapter, name_of(path), pack).await?;
        agent.host_keys =
            agent.host_keys.of_third_party([&agent.name, &agent.description.program])?;
        let interactive = agent.clone().interactive().ok();
        for wire in &agent.description.wires {
            for form in interactive.iter().chain([&agent]) {
                form.checked(sample_run_on(*wire)).await?;
            }
        }
        Ok(agent)
    }

    async fn new(adapter: Adapter, name: &str, pack: String) -> Result<Self, String> {
        let mut pack: Value = serde_json::from_str(&pack).map_err(|error| error.to_string())?;
        let host_keys = HostKeys::take_from(&mut pack)?;
        let pack = pack.to_string();
        let features = Features::default();
        let description = adapter.describe(&pack, &features.shown.to_string()).await;
        let description = description.map_err(|error| error.to_string())?;
        if description.program.is_empty() || description.wires.is_empty() {
            return Err("it must name a program, and a wire: chat, messages or responses".into());
        }
        Ok(Self { name: name.into(), adapter, pack, features, description, host_keys })
    }

    pub fn with(self, features: Features) -> Self {
        Self { features, ..self }
    }

    /// The same agent with its own interface.
    pub fn interactive(self) -> Result<Self, RunError> {
        let pack = self
            .host_keys
            .interactive
            .clone()
            .ok_or_else(|| RunError::NotInteractive(self.name.clone()))?;
        Ok(Self { pack, ..self })
    }

    pub fn features_mut(&mut self) -> &mut Features {
        &mut self.features
    }

    pub fn features(&self) -> &Features {
        &self.features
    }

    /// `command`, or else the program's usual name.
    pub fn program<'a>(&'a self, command: Option<&'a Path>) -> &'a Path {
        command.unwrap_or(Path::new(&self.description.program))
    }

    /// Finds the program on this machine.
    pub fn find_program(&self, command: Option<&Path>) -> Result<PathBuf, RunError> {
        let program = self.program(command);
        checkrein_sandbox::find_program(program).ok_or_else(|| RunError::MissingProgram {
            program: program.into(),
            install: self.description.install.clone(),
        })
    }

    /// How to start the agent, checked, and with its whole manifest.
    pub async fn render(&self, run: ResolvedRun) -> Result<Launch, RunError> {
        let mut launch = self.checked(run).await.map_err(|error| failed(&self.name, error))?;
        manifest::complete(&mut launch, &self.name, &self.features);
        Ok(launch)
    }

    async fn checked(&self, run: ResolvedRun) -> Result<Launch, String> {
        let settings = self.features.shown.to_string();
        let launch = self.adapter.render(&self.pack, &settings, run).await;
        let launch = launch.map_err(|error| error.to_string())?;
        launch::check(&launch, &self.features).map(|()| launch)
    }

    /// The gateway as this agent gets it: with the user's login, if the run's provider takes that.
    pub fn wrap_gateway(&self, gateway: Router, route: &Route) -> Router {
        match self.host_keys.login.as_ref().filter(|_| route.facts.is_covered) {
            Some(login) => login.add_to(gateway, &self.description.recognised_by),
            None => gateway,
        }
    }
}

fn failed(agent: &str, cause: impl ToString) -> RunError {
    RunError::Adapter { agent: agent.into(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests;
