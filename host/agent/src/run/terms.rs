//! The sandbox's terms, which policies may tighten as a run starts and can never loosen.

use std::path::{Path, PathBuf};

use checkrein_model::config::{Access, NetworkSettings, SandboxSettings};
use checkrein_model::{Event, EventData, Origin, ToolCall};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Backend;
use crate::RunError;

/// What a run's sandbox allows.
#[derive(Debug, PartialEq)]
pub struct Terms {
    /// `native`, `docker` or `podman`.
    pub kind: &'static str,
    /// Why that one, in a few words.
    pub why: String,
    /// The parts of the workspace that can be changed.
    pub write_paths: Vec<PathBuf>,
    /// What else can be read.
    pub read_paths: Vec<PathBuf>,
    /// What can be connected to.
    pub network: NetworkSettings,
    /// Whether the run must not fall back to weaker isolation.
    pub needs_bubblewrap: bool,
}

/// The `sandbox` argument as policies left it. Its other keys could only loosen.
#[derive(Deserialize)]
struct Asked {
    #[serde(rename = "type")]
    kind: Option<String>,
    allow_network: Option<bool>,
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

impl Terms {
    pub(super) fn configured(
        settings: &SandboxSettings,
        workspace: &Path,
        backend: &Backend,
    ) -> Result<Self, RunError> {
        let writable = settings.workspace == Some(Access::ReadWrite);
        let parts = settings.write_paths.clone().unwrap_or(vec![".".into()]);
        let inside = |part: PathBuf| {
            let real = workspace.join(&part).canonicalize().ok();
            real.filter(|real| real.starts_with(workspace)).ok_or(RunError::WritePath(part))
        };
        Ok(Self {
            kind: backend.kind(),
            why: backend.why.clone(),
            write_paths: parts
                .into_iter()
                .filter(|_| writable)
                .map(inside)
                .collect::<Result<_, _>>()?,
            network: settings.network.clone(),
            read_paths: settings
                .read_paths
                .iter()
                .flatten()
                .map(|path| path.canonicalize().unwrap_or(path.clone()))
                .collect(),
            needs_bubblewrap: false,
        })
    }

    pub(super) fn event(&self, agent: &str) -> Event {
        let texts =
            |paths: &[PathBuf]| paths.iter().map(|path| path.to_string_lossy()).collect::<Value>();
        let sandbox = json!({
            "type": self.kind,
            "allow_network": self.network.is_open(),
            "read_paths": texts(&self.read_paths),
            "write_paths": texts(&self.write_paths),
            "env_passthrough": [],
        });
        let call = ToolCall::new("sys_agent_start", json!({"agent": agent, "sandbox": sandbox}));
        Event { origin: Origin::User, data: EventData::AgentStart(call) }
    }

    /// What both these terms and the rewritten event allow.
    pub(super) fn tightened(self, event: &Event, workspace: &Path) -> Result<Self, String> {
        let asked = event
            .tool_call()
            .and_then(|call| call.arguments.get("sandbox"))
            .unwrap_or(&Value::Null);
        let asked = Asked::deserialize(asked).map_err(|error| {
            format!("a policy asked for a sandbox that makes no sense: {error}")
        })?;
        let needs_bubblewrap = match asked.kind.as_deref() {
            None | Some("native" | "none") => false,
            Some(own) if own == self.kind => false,
            Some("linux_bwrap") => true,
            Some(other) => {
                return Err(format!(
                    "a policy requires the sandbox `{other}`, and this run's is `{}`",
                    self.kind
                ));
            }
        };
        // There are no private copies, so such a path stays read-only.
        let write_paths = asked.write_paths.map(|paths| {
            let direct = paths.into_iter().filter_map(|path| match path {
                WritePath::Plain(path) | WritePath::Full { path, copy_on_write: false } => {
                    Some(path)
                }
                WritePath::Full { .. } => None,
            });
            direct.collect()
        });
        Ok(Self {
            write_paths: overlap(self.write_paths, write_paths, workspace),
            read_paths: overlap(self.read_paths, asked.read_paths, workspace),
            network: match asked.allow_network {
                Some(false) => NetworkSettings::default(),
                _ => self.network,
            },
            needs_bubblewrap: self.needs_bubblewrap || needs_bubblewrap,
            ..self
        })
    }
}

/// Links are resolved first, so that none leads out of what was allowed.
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
