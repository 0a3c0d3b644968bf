//! The `agent` block and the layers over it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::PolicyEntries;
use super::label::{self, Labels};
use crate::{Document, Mistakes, Place};

/// The `agent` block, and also the whole of an `--agent-config` file. An absent key inherits.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// Which agent runs.
    pub default: Option<String>,
    /// The agent's program, if it is not the usual name on `PATH`.
    pub command: Option<PathBuf>,
    /// The longest that a run may take, not counting waits for approval.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub timeout_seconds: Option<u64>,
    /// How long a question waits, in seconds, unless its policy says otherwise.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub ask_timeout: Option<u64>,
    /// Whether the model gets tools with which to propose session policies.
    pub policy_tools: Option<bool>,
    /// The isolation.
    pub sandbox: SandboxSettings,
    /// The agent level of policies, in order.
    pub policies: PolicyEntries,
    /// More labels for the agent's sessions to start with.
    pub labels: Labels,
    /// Where this layer was declared.
    #[serde(skip)]
    pub place: Option<Place>,
}

/// The `agent.sandbox` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// The back end.
    pub kind: Option<SandboxKind>,
    /// Whether the agent may change the workspace.
    pub workspace: Option<Access>,
    /// More files and folders that the agent may read.
    pub read_paths: Option<Vec<PathBuf>>,
}

/// A sandbox back end.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SandboxKind {
    /// The kernel's own isolation, with no container engine.
    Native,
}

/// What may be done to a folder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Access {
    /// It can only be read.
    #[default]
    ReadOnly,
    /// It can be changed.
    ReadWrite,
}

/// The `workspaces` block.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Workspaces {
    /// The layer for every workspace.
    pub defaults: Layer,
    /// A layer for each workspace id.
    pub instances: IndexMap<String, Layer>,
}

/// Settings that override earlier ones.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Layer {
    /// What this layer changes.
    pub agent: AgentSettings,
}

impl AgentSettings {
    /// Reads an `--agent-config` file.
    pub fn read(document: &Arc<Document>, mistakes: &mut Mistakes) -> Self {
        let mut settings: Self = document.read(mistakes);
        settings.settle(&document.root(), mistakes);
        settings
    }

    /// The name of the agent that runs.
    pub fn agent(&self) -> &str {
        self.default.as_deref().unwrap_or("kilo")
    }

    /// Makes it another agent that runs.
    pub fn switch_to(&mut self, agent: &str) {
        // A command that was set beside another agent's name is that agent's.
        self.command.take_if(|_| self.default.as_ref().is_some_and(|own| own != agent));
        self.default = Some(agent.into());
    }

    /// The longest that a run may take.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(1800))
    }

    /// Applies a later layer: maps merge by key, and anything else is replaced.
    pub fn overlay(&mut self, layer: &Self) {
        fn inherit<T: Clone>(own: &mut Option<T>, layer: &Option<T>) {
            *own = layer.clone().or(own.take());
        }
        inherit(&mut self.default, &layer.default);
        inherit(&mut self.command, &layer.command);
        inherit(&mut self.timeout_seconds, &layer.timeout_seconds);
        inherit(&mut self.ask_timeout, &layer.ask_timeout);
        inherit(&mut self.policy_tools, &layer.policy_tools);
        inherit(&mut self.sandbox.kind, &layer.sandbox.kind);
        inherit(&mut self.sandbox.workspace, &layer.sandbox.workspace);
        inherit(&mut self.sandbox.read_paths, &layer.sandbox.read_paths);
        self.policies.overlay(&layer.policies);
        self.labels.extend(layer.labels.clone());
    }

    pub(super) fn settle(&mut self, place: &Place, mistakes: &mut Mistakes) {
        self.place = Some(place.clone());
        self.policies.settle(&place.under(&["policies"]));
        label::check_labels(&self.labels, &place.under(&["labels"]), mistakes);
        // A bare name is looked up on PATH, as a shell would.
        let command = self.command.iter_mut().filter(|command| command.components().count() > 1);
        for path in command.chain(self.sandbox.read_paths.iter_mut().flatten()) {
            *path = place.resolve(path);
        }
    }
}
