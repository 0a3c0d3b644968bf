//! A sandbox's access, which policies may tighten as a run starts and can never loosen.

use std::path::{Path, PathBuf};

use checkrein_config::{Access, NetworkSettings, SandboxSettings};
use checkrein_model::{Event, EventData, Origin, ToolCall};
use checkrein_sandbox::EngineKind;
use serde::Deserialize;
use serde_json::{Value, json};

use super::BackendChoice;
use crate::RunError;

/// What a run's sandbox allows.
#[derive(Clone, Debug, PartialEq)]
pub struct SandboxAccess {
    /// The engine that makes it, unless it is native.
    pub engine: Option<EngineKind>,
    /// Why that back end was chosen, in a few words.
    pub why: String,
    /// The parts of the workspace that can be changed.
    pub write_paths: Vec<PathBuf>,
    /// What stays read-only inside those.
    pub protected: Vec<PathBuf>,
    /// What else can be read.
    pub read_paths: Vec<PathBuf>,
    /// What can be connected to.
    pub network: NetworkSettings,
    /// Whether the run must not fall back to weaker isolation.
    pub needs_bubblewrap: bool,
    /// The folder in which the agent keeps notes between runs.
    pub memory: Option<PathBuf>,
    /// Whether a policy's permit can widen these for one call.
    pub permits: bool,
    /// Whether it is the worker's, which alone gets what lasts between runs.
    pub is_workers: bool,
}

/// The `sandbox` argument as policies left it. Its other keys are ignored, since they could only widen
/// the access.
#[derive(Deserialize)]
struct RequiredAccess {
    #[serde(rename = "type")]
    kind: Option<String>,
    allow_network: Option<bool>,
    permits: Option<bool>,
    read_paths: Option<Vec<PathBuf>>,
    write_paths: Option<Vec<WritePath>>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum WritePath {
    Plain(PathBuf),
    Full {
        path: PathBuf,
        #[serde(default)]
        copy_on_write: bool,
    },
}

impl SandboxAccess {
    /// The real paths of what the settings let an agent change in `workspace`, which must be a real path too.
    pub fn writable_parts(
        settings: &SandboxSettings,
        workspace: &Path,
    ) -> Result<Vec<PathBuf>, RunError> {
        let writable = settings.workspace == Some(Access::ReadWrite);
        let parts = settings.write_paths.clone().unwrap_or(vec![".".into()]);
        let inside = |part: PathBuf| {
            let real = workspace.join(&part).canonicalize().ok();
            real.filter(|real| real.starts_with(workspace)).ok_or(RunError::WritePath(part))
        };
        parts.into_iter().filter(|_| writable).map(inside).collect()
    }

    pub(crate) fn configured(
        settings: &SandboxSettings,
        workspace: &Path,
        backend: &BackendChoice,
        memory: Option<PathBuf>,
    ) -> Result<Self, RunError> {
        Ok(Self {
            engine: backend.image.as_ref().map(|image| image.engine.kind),
            why: backend.why.clone(),
            write_paths: Self::writable_parts(settings, workspace)?,
            network: settings.network.clone(),
            read_paths: settings
                .read_paths
                .iter()
                .flatten()
                .map(|path| path.canonicalize().unwrap_or(path.clone()))
                .collect(),
            protected: Vec::new(),
            needs_bubblewrap: false,
            memory,
            permits: settings.permits == Some(true),
            is_workers: true,
        })
    }

    /// `native`, `docker` or `podman`, as policies know it.
    fn kind(&self) -> &'static str {
        self.engine.map_or("native", EngineKind::name)
    }

    /// The same, with nothing that can be changed.
    pub(crate) fn read_only(&self) -> Self {
        Self {
            write_paths: Vec::new(),
            memory: None,
            permits: false,
            is_workers: false,
            ..self.clone()
        }
    }

    pub(crate) fn event(&self, agent: &str) -> Event {
        let texts =
            |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy()).collect::<Value>();
        let sandbox = json!({
            "type": self.kind(),
            "allow_network": self.network.is_open(),
            "only_asks": self.network.only_asks(),
            "read_paths": texts(&self.read_paths),
            "write_paths": texts(&[&self.write_paths, self.memory.as_slice()].concat()),
            "permits": self.permits,
            "env_passthrough": [],
        });
        let call = ToolCall::new("sys_agent_start", json!({"agent": agent, "sandbox": sandbox}));
        Event { origin: Origin::User, data: EventData::AgentStart(call) }
    }

    /// What both this access and the rewritten event allow.
    pub(crate) fn tightened(self, event: &Event, workspace: &Path) -> Result<Self, String> {
        let asked = event.tool_call().and_then(|call| call.argument("sandbox"));
        let asked = asked
            .map_or(Ok(Value::Null), |it| it.to_value())
            .and_then(RequiredAccess::deserialize)
            .map_err(|error| {
                format!("a policy asked for a sandbox that makes no sense: {error}")
            })?;
        let needs_bubblewrap = match asked.kind.as_deref() {
            None | Some("native" | "none") => false,
            Some(own) if own == self.kind() => false,
            Some("linux_bwrap") => true,
            Some(other) => {
                return Err(format!(
                    "a policy requires the sandbox `{other}`, and this run's is `{}`",
                    self.kind()
                ));
            }
        };
        // Copy-on-write is not supported, so a path that asks for it stays read-only.
        let write_paths = asked.write_paths.map(|paths| {
            let direct = paths.into_iter().filter_map(|path| match path {
                WritePath::Plain(path) | WritePath::Full { path, copy_on_write: false } => {
                    Some(path)
                }
                WritePath::Full { .. } => None,
            });
            direct.collect()
        });
        let memory = overlap(self.memory.iter().cloned().collect(), write_paths.clone(), workspace);
        let write_paths = overlap(self.write_paths.clone(), write_paths, workspace);
        let read_paths = overlap(self.read_paths.clone(), asked.read_paths, workspace);
        let is_closed = asked.allow_network == Some(false) && self.network.is_open();
        let has_lost =
            |before: &[PathBuf], now: &[PathBuf]| before.iter().any(|it| !now.contains(it));
        // A permit must not give back what a policy has taken away.
        let is_narrowed = is_closed
            || has_lost(&self.write_paths, &write_paths)
            || has_lost(&self.read_paths, &read_paths);
        Ok(Self {
            write_paths,
            read_paths,
            network: if is_closed { NetworkSettings::default() } else { self.network },
            memory: self.memory.filter(|folder| memory.contains(folder)),
            permits: self.permits && asked.permits == Some(true) && !is_narrowed,
            needs_bubblewrap: self.needs_bubblewrap || needs_bubblewrap,
            ..self
        })
    }
}

/// The paths that are both allowed and asked for. Links are resolved first, so that none leads out of
/// what was allowed.
fn overlap(allowed: Vec<PathBuf>, asked: Option<Vec<PathBuf>>, workspace: &Path) -> Vec<PathBuf> {
    let Some(asked) = asked else { return allowed };
    let asked = asked.iter().filter_map(|path| workspace.join(path).canonicalize().ok());
    let narrower = |a: &PathBuf, b: &PathBuf| {
        [(a, b), (b, a)]
            .into_iter()
            .find(|(inner, outer)| inner.starts_with(outer))
            .map(|(inner, _)| inner.clone())
    };
    asked
        .flat_map(|asked| {
            allowed.iter().filter_map(|allowed| narrower(&asked, allowed)).collect::<Vec<_>>()
        })
        .collect()
}
