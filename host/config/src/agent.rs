//! The `agent` block and the layers over it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use checkrein_model::{ToolKind, ToolShape};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::label::Labels;
use crate::written::{Source, WrittenValues};
use crate::{
    ContainerEngine, ContainerLimits, DEFAULTS, Document, Mistakes, NativeMode, NetworkSettings,
    Place, PolicyEntries, SandboxKind, label,
};

/// The prefix of the name of a policy that a key of the block implies, such as `agent.approval_mode`.
const IMPLIED: &str = "agent.";

/// The `agent` block, and also the whole of an `--agent-config` file. An absent key inherits.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AgentSettings {
    /// The agent that runs. Without it, that is `kilo`, or else the only agent that is installed.
    pub default: Option<String>,
    /// The agent's program, if it is not the usual name on `PATH`. It is not used when `--agent` names another
    /// agent than `default`.
    pub command: Option<PathBuf>,
    /// Whether `native-llm` answers in the place of an agent that cannot start. It is off by default.
    pub fallback_to_native_llm: Option<bool>,
    /// The longest that an unattended run may take, not counting waits for approval. The default is 1,800.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub timeout_seconds: Option<u64>,
    /// How many seconds a question waits before it denies, unless its policy says otherwise. The default is
    /// 86,400.
    #[schemars(range(min = 1, max = 31_536_000))]
    pub ask_timeout: Option<u64>,
    /// Whether the model gets tools with which to propose session policies. It is off by default, but on for a
    /// `run` with no configuration file.
    pub policy_tools: Option<bool>,
    /// Whether the agent skips its own permission checks, as it does by default. With `false`, an unattended
    /// agent refuses what it would ask about. Policies apply either way.
    pub auto_approve: Option<bool>,
    /// How the agent keeps its history short.
    pub context_compaction: Compaction,
    /// The agent's search tool.
    pub web_search: super::WebSearch,
    /// How often a person is asked about tool calls. It is short for the policy `approval.mode`, which is
    /// otherwise not attached.
    pub approval_mode: Option<super::ApprovalMode>,
    /// The loop of a run that chooses none. By default a run has no loop.
    #[serde(rename = "loop")]
    pub usual_loop: Option<String>,
    /// Changes to the built-in loops, and up to 20 custom loops, by name.
    pub loops: IndexMap<String, super::LoopSettings>,
    /// Whether a prompt that the agent's hook reports counts as the user's. It is off by default.
    pub trust_hook_prompts: Option<bool>,
    /// The language in which the agent is told to write to the user, by any name that a model knows.
    #[schemars(length(min = 1, max = 40), regex(pattern = r"^[^\r\n]*$"))]
    pub language: Option<String>,
    /// An IANA time zone. It becomes the sandbox's `TZ`, and the agent is told it with the date.
    pub timezone: Option<String>,
    /// The workspace, unless `--dir` gives one. It must exist. The default is the current folder.
    pub working_dir: Option<PathBuf>,
    /// The agent's shell.
    pub shell: super::ShellSettings,
    /// Whether one model call gives each session a title. It is off by default. Under a server, the server's
    /// setting applies.
    pub auto_title: Option<bool>,
    /// With `files`, the agent keeps notes between runs. The default is `none`.
    pub memory: Option<super::Memory>,
    /// Whether the agent is told to plan its steps and to cite `path:line`. The built-in agent also gets the
    /// tool `ast_search`, if ast-grep is on `PATH`. It is off by default.
    pub enhanced_coding: Option<bool>,
    /// What the agent can see, change and reach.
    pub sandbox: SandboxSettings,
    /// The MCP servers that the host serves to the agent. A name has up to 64 letters, digits, `-` and single
    /// `_`.
    pub mcp_servers: IndexMap<String, super::McpServerSettings>,
    /// The secrets that the proxy puts into the agent's requests, each under a name of your choice.
    pub credentials: IndexMap<String, super::CredentialSettings>,
    /// What is saved of a writable workspace.
    pub checkpoints: super::CheckpointSettings,
    /// What each tool does, laid over what the agent's pack says. A name that ends in `*` covers every tool
    /// that begins with it.
    pub tools: IndexMap<String, ToolShape>,
    /// The agent level of policies, in order.
    pub policies: PolicyEntries,
    /// More labels for the agent's sessions to start with.
    pub labels: Labels,
    /// Where this layer was declared.
    #[serde(skip)]
    pub place: Option<Place>,
    /// Each value as it was written, and where.
    #[serde(skip)]
    pub written: WrittenValues,
}

/// The `agent.sandbox` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SandboxSettings {
    /// The back end. Without it, a container is used where an engine has the image, and otherwise `native`.
    /// `k8s_pod` and `firecracker` are reserved, and refused.
    pub kind: Option<SandboxKind>,
    /// The weakest mode that the native sandbox may fall back on. The default is `namespaces`.
    pub weakest: Option<NativeMode>,
    /// The only engine to try, even if `kind` names the other. The default is `auto`.
    pub engine: Option<ContainerEngine>,
    /// The image that a container is made of. It is never pulled. The default is `localhost/checkrein-agents`.
    pub image: Option<String>,
    /// The engine's socket, for the kind `docker_socket`.
    pub socket: Option<PathBuf>,
    /// The most that a container may use.
    pub limits: ContainerLimits,
    /// Whether the agent may change the workspace. An unattended run only reads it by default, unless it has
    /// `--write`.
    pub workspace: Option<Access>,
    /// Whether the workspace may be the user's home folder, all of which the agent then sees. It is off by
    /// default.
    pub show_home: Option<bool>,
    /// More variables for the agent and all that it runs. `HOME`, `PATH`, `PWD`, `TMPDIR`, `XDG_*` and the
    /// proxy's variables cannot be set.
    pub env: IndexMap<String, Scalar>,
    /// More files and folders that the agent may read. Each must exist.
    pub read_paths: Option<Vec<PathBuf>>,
    /// The only parts of a writable workspace that can be changed, relative to it. Each must exist. They do not
    /// make a read-only workspace writable.
    pub write_paths: Option<Vec<PathBuf>>,
    /// Globs of more to hide, besides secrets and agents' settings. A glob that starts with `/` holds at the
    /// top of the workspace, and any other at every depth.
    pub hidden: Vec<String>,
    /// Globs of what is neither hidden nor searched for secrets. They win over `hidden` and the defaults.
    pub visible: Vec<String>,
    /// Whether the repository around a subfolder or a linked worktree is shown. It is by default.
    pub repository: Option<bool>,
    /// The only programs that can be executed, besides the agent and the shell. By default any can.
    pub commands: Option<Vec<PathBuf>>,
    /// A folder to show read-only at `~/.agents/skills`.
    pub skills: Option<PathBuf>,
    /// A folder to show read-only at `~/.agents/templates`.
    pub templates: Option<PathBuf>,
    /// What the agent may connect to.
    pub network: NetworkSettings,
    /// Whether the agent can ask to go beyond its sandbox, one call at a time. It is off by default.
    pub permits: Option<bool>,
}

/// The `agent.context_compaction` block.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Compaction {
    /// Whether the agent summarises its history when the context fills up. It does by default.
    pub auto: Option<bool>,
    /// How full the context window is when the agent compacts. The default is the agent's own. Kilo, opencode
    /// and Copilot are given a window of this size, and compact a little before it.
    #[schemars(range(min = 1, max = 100))]
    pub threshold_percent: Option<u8>,
    /// Whether old tool output is dropped. It is by default.
    pub prune: Option<bool>,
}

/// A value that is used as text, however it is written.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
#[schemars(inline)]
pub enum Scalar {
    /// Text.
    Text(String),
    /// A whole number. Any other must be quoted, since `1.10` would become `1.1`.
    Number(i64),
    /// `true` or `false`.
    Truth(bool),
}

impl std::fmt::Display for Scalar {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Text(text) => text.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Truth(truth) => truth.fmt(f),
        }
    }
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
    /// A layer for each id that `--workspace` can name.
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
        settings.finish_reading(&document.root(), "--agent-config", mistakes);
        settings
    }

    /// The name of the agent that runs.
    pub fn agent(&self) -> &str {
        self.default.as_deref().unwrap_or(&crate::DEFAULTS.default_agent)
    }

    /// Whether it has policies that were written as such, and not implied by another key.
    pub fn has_own_policies(&self) -> bool {
        self.policies.placed().any(|(name, ..)| !name.starts_with(IMPLIED))
    }

    /// The longest that a run may take.
    pub fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout_seconds.unwrap_or(1800))
    }

    /// Applies a later layer: maps merge by key at every depth, and anything else is replaced. It works
    /// on what was written, so a new key needs no line here. Fails only if the layer had mistakes, and
    /// the caller ignored them.
    pub fn overlay(&mut self, layer: &Self) -> Result<(), String> {
        self.written.overlay(&layer.written);
        self.policies.overlay(&layer.policies);
        self.labels.extend(layer.labels.clone());
        self.rebuild()
    }

    /// Sets one key at the top of the block, or with null unsets it.
    pub fn set(&mut self, key: &str, value: Value, source: Source) -> Result<(), String> {
        self.written.set(vec![key.into()], value, source);
        self.rebuild()
    }

    /// Gives the settings the network of a run with a person at it: unless they say otherwise, a new host raises a question.
    pub fn ask_about_new_hosts(&mut self) -> Result<(), String> {
        if self.closes_network() {
            return Ok(());
        }
        for (key, value) in [("mode", "governed"), ("unlisted", "ask")] {
            if self.written.get(&format!("sandbox.network.{key}")).is_none() {
                let source =
                    Source { layer: "an interactive run".into(), place: Some(DEFAULTS.place()) };
                self.written.set(
                    ["sandbox", "network", key].map(String::from).into(),
                    value.into(),
                    source,
                );
            }
        }
        self.rebuild()
    }

    /// Whether `mode: closed` is written. Then not even a credential or search opens a host.
    pub fn closes_network(&self) -> bool {
        !self.sandbox.network.is_open() && self.written.get("sandbox.network.mode").is_some()
    }

    /// Whether hosts can be opened for it although its network is closed.
    pub fn opens_hosts(&self) -> bool {
        !self.closes_network()
            || self.sandbox.permits == Some(true)
            || self.mcp_servers.values().any(|it| !it.hosts.is_empty())
    }

    fn rebuild(&mut self) -> Result<(), String> {
        let merged = Self::deserialize(self.written.value()).map_err(|error| error.to_string())?;
        let Self { policies, labels, place, written, .. } = std::mem::take(self);
        *self = Self { policies, labels, place, written, ..merged };
        self.resolve_paths();
        self.imply_policies();
        Ok(())
    }

    /// Some keys are short for policies. Those come last, where they see what the others allowed.
    fn imply_policies(&mut self) {
        for (key, template) in &DEFAULTS.agent_keys {
            let value =
                self.written.get(key).map(|(value, _)| value).filter(|value| **value != false);
            let entry = value
                .filter(|value| template.applies_to(value))
                .map(|value| template.with(value.clone()));
            let place = self.written.place_of(&Vec::from_iter(key.split('.')));
            self.policies.imply(
                &format!("{IMPLIED}{}", template.name.as_ref().unwrap_or(key)),
                entry.zip(place),
            );
        }
    }

    /// A tool's description must name the arguments to read, or policies would see nothing of its calls.
    fn check_tools(&self, place: &Place, mistakes: &mut Mistakes) {
        for (name, tool) in &self.tools {
            let missing = match tool.kind {
                ToolKind::Shell if tool.scripts.is_empty() && tool.code.is_none() => "scripts",
                ToolKind::Write if tool.paths.is_empty() => "paths",
                ToolKind::Fetch if tool.urls.is_empty() => "urls",
                _ => continue,
            };
            let message = format!(
                "no policy could see what this tool acts on. List those arguments in `{missing}`."
            );
            mistakes.push(place.under(&[name]).mistake(message));
        }
    }

    /// Resolves each path against the file that gave it. Every key that holds such a path must be listed here.
    fn resolve_paths(&mut self) {
        // A bare name is looked up on PATH, as a shell would.
        let is_path = |program: &&mut PathBuf| program.components().count() > 1;
        let Self { written, sandbox, .. } = self;
        written.resolve("command", self.command.iter_mut().filter(is_path));
        written.resolve("working_dir", &mut self.working_dir);
        written.resolve("sandbox.commands", sandbox.commands.iter_mut().flatten().filter(is_path));
        written.resolve("sandbox.read_paths", sandbox.read_paths.iter_mut().flatten());
        written.resolve("sandbox.socket", &mut sandbox.socket);
        written.resolve("sandbox.skills", &mut sandbox.skills);
        written.resolve("sandbox.templates", &mut sandbox.templates);
        for (name, server) in &mut self.mcp_servers {
            written.resolve(
                &format!("mcp_servers.{name}.command"),
                server.command.iter_mut().filter(is_path),
            );
            written.resolve(&format!("mcp_servers.{name}.read_paths"), &mut server.read_paths);
            written.resolve(&format!("mcp_servers.{name}.write_paths"), &mut server.write_paths);
        }
    }

    pub(super) fn finish_reading(&mut self, place: &Place, layer: &str, mistakes: &mut Mistakes) {
        self.place = Some(place.clone());
        self.written = WrittenValues::read(place, layer);
        self.web_search.check(&place.under(&["web_search"]), mistakes);
        self.policies.set_places(&place.under(&["policies"]));
        label::check_labels(&self.labels, &place.under(&["labels"]), mistakes);
        self.check_shell_and_timezone(place, mistakes);
        self.check_tools(&place.under(&["tools"]), mistakes);
        self.sandbox.check_container(&place.under(&["sandbox"]), mistakes);
        self.sandbox.check_lists(&place.under(&["sandbox"]), mistakes);
        for (name, server) in &self.mcp_servers {
            server.check(name, &place.under(&["mcp_servers", name]), mistakes);
        }
        for (name, credential) in &self.credentials {
            credential.check(&place.under(&["credentials", name]), mistakes);
        }
        self.resolve_paths();
    }
}
