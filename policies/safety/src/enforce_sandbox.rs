use checkrein_sdk::prelude::*;
use serde_json::{Map, Value, json};

/// Tightens the sandbox of a run before it starts.
///
/// It lays its parameters over the `sandbox` argument of the run's `agent_start` event, or of a
/// tool call named `sys_agent_start`. The host then takes from the result only what tightens the
/// sandbox:
///
/// - `sandbox_type: linux_bwrap` makes native namespaces mandatory, `darwin_seatbelt` refuses the run, and
///   `none` loosens nothing.
/// - `write_paths` keeps only those parts of a writable workspace writable. An entry with
///   `copy_on_write: true` stays read-only.
/// - `read_paths` keeps only those of the configured `agent.sandbox.read_paths` that lie under it.
/// - `allow_network: false` closes a governed network, and `true` opens none.
/// - The sandbox never has a passed-through variable, whatever `env_passthrough` says.
///
/// With several entries, the sandbox allows only what all of them allow.
///
/// ```yaml
/// sandbox_type: linux_bwrap
/// write_paths: [src, tests]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EnforceSandbox {
    /// The sandbox that the run must have.
    sandbox_type: SandboxType,
    /// Whether a network that the configuration opens stays open.
    allow_network: bool,
    /// The parts of the workspace that stay writable, relative to it: each a path, or
    /// `{path, copy_on_write}`. If not given, what is writable stays so.
    write_paths: Option<Vec<WritePath>>,
    /// The folders under which configured read paths are kept. If not given, all are kept.
    read_paths: Option<Vec<String>>,
    /// Accepted for Omnigent's configurations. It passes no variable through.
    env_passthrough: Option<Vec<String>>,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum SandboxType {
    LinuxBwrap,
    DarwinSeatbelt,
    None,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
enum WritePath {
    Plain(String),
    Detailed {
        path: String,
        #[serde(default)]
        copy_on_write: bool,
    },
}

impl Default for EnforceSandbox {
    fn default() -> Self {
        Self {
            sandbox_type: SandboxType::LinuxBwrap,
            allow_network: true,
            write_paths: None,
            read_paths: None,
            env_passthrough: None,
        }
    }
}

/// The keys that describe a sandbox. Any other is dropped.
const SANDBOX_KEYS: &[&str] = &[
    "type",
    "read_paths",
    "write_paths",
    "write_files",
    "allow_network",
    "cwd_allow_hidden",
    "env_passthrough",
    "egress_rules",
    "egress_allow_private_destinations",
    "cwd_hidden_scan_max_entries",
    "cwd_hidden_scan_overflow",
];

impl Policy for EnforceSandbox {
    const NAME: &str = "safety.enforce_sandbox";
    const PHASES: &[Phase] = &[Phase::AgentStart, Phase::ToolCall];
    const REUSABLE: bool = true;
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        let call = event.require_tool_call()?;
        if event.phase() == Phase::ToolCall && call.name() != "sys_agent_start" {
            return Ok(Verdict::Abstain);
        }
        let mut arguments: Map<String, Value> = call.arguments_as()?;
        let mut sandbox = match arguments.remove("sandbox") {
            Some(Value::Object(sandbox)) => sandbox,
            _ => Map::new(),
        };
        sandbox.retain(|key, _| SANDBOX_KEYS.contains(&key.as_str()));
        let settings = [
            ("type", json!(self.sandbox_type)),
            ("allow_network", json!(self.allow_network)),
            ("write_paths", json!(self.write_paths)),
            ("read_paths", json!(self.read_paths)),
            ("env_passthrough", json!(self.env_passthrough)),
        ];
        for (key, value) in settings.into_iter().filter(|(_, value)| !value.is_null()) {
            sandbox.insert(key.into(), value);
        }
        arguments.insert("sandbox".into(), sandbox.into());
        effects::set_arguments(&serde_json::to_string(&arguments)?);
        Ok(Verdict::Abstain)
    }
}
