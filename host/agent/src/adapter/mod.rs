//! Agents that are programs, prepared by an adapter component.

mod features;
mod launch;
mod manifest;
mod scrub;
mod source;

use std::path::{Path, PathBuf};

use axum::Router;
use axum::http::HeaderName;
use checkrein_config::{Document, Trust};
use checkrein_gateway::Route;
use checkrein_model::ModelFacts;
use checkrein_runtime::{Adapter, Launch, ResolvedRun, Runtime};
use checkrein_wire::Wire;
use serde_json::Value;

use crate::RunError;
pub use features::Features;
pub use launch::{command, write_files};
pub use source::name as name_of;

static RENDERER: &[u8] = include_bytes!("../../../../components/renderer.wasm");

macro_rules! packs {
    ($($name:literal),*) => {
        &[$(($name, include_bytes!(concat!("../../../../adapters/", $name, "/pack.yaml")))),*]
    };
}

pub static PACKS: &[(&str, &[u8])] = packs![
    "kilo",
    "opencode",
    "zoo",
    "copilot-cli",
    "claude-code",
    "pi",
    "oh-my-pi",
    "codex",
    "dsh"
];

/// An adapter, the pack that it interprets and the settings that it passes on.
#[derive(Clone)]
pub struct CliAgent {
    name: String,
    adapter: Adapter,
    pack: String,
    features: Features,
    pub description: Launch,
    /// The request header in which it names its session, if that is not a usual one.
    pub session_header: Option<String>,
}

/// Loads the renderer: the one adapter that interprets every pack.
pub async fn renderer(runtime: &Runtime) -> Result<Adapter, RunError> {
    Adapter::load(&runtime.trusting(&Trust::default()), RENDERER)
        .await
        .map_err(|error| failed("packs", error))
}

/// A pack's folder as one component.
pub fn pack_component(folder: &Path) -> Result<Vec<u8>, String> {
    checkrein_runtime::with_pack(RENDERER, &source::pack(folder)?.to_string())
        .map_err(|it| it.to_string())
}

/// A model that no provider serves, with limits that every pack accepts.
pub fn sample_route(model: &str, wire: Wire) -> Route {
    let (context_window, max_output_tokens) = (Some(200_000), Some(8_000));
    let facts = ModelFacts { context_window, max_output_tokens, ..ModelFacts::default() };
    Route { provider: String::new(), model: model.into(), wire, facts, scripted: false }
}

/// A run on `route`, with stand-ins for what only a real run has.
pub fn sample_run(route: &Route) -> ResolvedRun {
    ResolvedRun {
        prompt: "PROMPT".into(),
        model: route.model.clone(),
        context_window: route.facts.context_window,
        max_output_tokens: route.facts.max_output_tokens,
        wire: route.wire,
        gateway_url: "http://gateway.invalid".into(),
        home: "/run-home".into(),
        workspace: "/workspace".into(),
    }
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
        let agent = Self::new(adapter, name_of(path), pack).await?;
        for wire in &agent.description.wires {
            agent.checked(sample_run(&sample_route("model", *wire))).await?;
        }
        Ok(agent)
    }

    async fn new(adapter: Adapter, name: &str, pack: String) -> Result<Self, String> {
        // Only the host uses `session_header`, so it is removed before an adapter sees the pack.
        let mut pack: Value = serde_json::from_str(&pack).map_err(|error| error.to_string())?;
        let session_header =
            pack.as_object_mut().and_then(|keys| keys.shift_remove("session_header"));
        let session_header = session_header.map(|it| {
            it.as_str()
                .and_then(|name| HeaderName::try_from(name).ok())
                .ok_or("`session_header` must be the name of a header")
        });
        let (pack, session_header) =
            (pack.to_string(), session_header.transpose()?.map(|name| name.to_string()));
        let features = Features::default();
        let description = adapter.describe(&pack, &features.shown.to_string()).await;
        let description = description.map_err(|error| error.to_string())?;
        if description.program.is_empty() || description.wires.is_empty() {
            return Err("it must name a program, and a wire: chat, messages or responses".into());
        }
        Ok(Self { name: name.into(), adapter, pack, features, description, session_header })
    }

    pub fn with(self, features: Features) -> Self {
        Self { features, ..self }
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

    /// Text without the search credentials.
    pub fn scrub(&self, text: &str) -> String {
        self.features.secrets.values().fold(text.into(), |text, secret| secret.scrub(&text))
    }

    /// Wraps the gateway so that search credentials are removed from each request first.
    pub fn with_scrubbing(&self, gateway: Router) -> Router {
        scrub::with_scrubbing(gateway, self.features.secrets.values())
    }
}

fn failed(agent: &str, cause: impl ToString) -> RunError {
    RunError::Adapter { agent: agent.into(), cause: cause.to_string() }
}

#[cfg(test)]
mod tests;
