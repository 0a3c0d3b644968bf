//! The `agent.loops` block: how a run goes on, and what ends it.

mod resolve;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub use resolve::{Driver, Loop, LoopGate};

/// One loop as it is written. An absent key is its template's.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct LoopSettings {
    /// What people call it. The default is its key.
    #[schemars(length(min = 1, max = 80))]
    pub name: Option<String>,
    /// What it is for.
    #[schemars(length(max = 500))]
    pub description: Option<String>,
    /// The word that chooses it after a `/` at the start of a prompt. It has small letters, digits, `_` and
    /// `-`. The default is its key.
    pub slash_command: Option<String>,
    /// Whether it can be chosen. It can by default.
    pub enabled: Option<bool>,
    /// What a custom loop starts from. The default is `blank`.
    pub template: Option<Template>,
    /// The approval mode of its runs, in place of the agent's. Under a server it holds beside the server's
    /// mode, and cannot loosen it.
    pub approval_mode: Option<ApprovalMode>,
    /// Up to 20 gates, by a builtin gate's name without `loop.`, or by any handler's name. Each is `true`,
    /// `false`, or parameters to lay over the template's.
    pub gates: IndexMap<String, Option<Gate>>,
    /// How many turns the agent may take. The default is 20, or 100 for a loop that only has gates.
    #[schemars(range(min = 1, max = 500))]
    pub max_rounds: Option<u32>,
    /// For goals and missions: shell text that must succeed before the work counts as done.
    #[schemars(length(min = 1, max = 2000))]
    pub test_command: Option<String>,
    /// How long the test command may take before it is killed and has failed. The default is 600.
    #[schemars(range(min = 1, max = 86_400))]
    pub test_timeout_seconds: Option<u64>,
    /// Whether a separate, read-only agent checks the work, as it does by default. With `false`, the test
    /// command alone decides, and must be given.
    pub verifier: Option<bool>,
    /// What the verifier should look for.
    #[schemars(length(max = 4000))]
    pub guidance: Option<String>,
    /// For missions: how many more attempts follow a story's first failure. The default is 3.
    #[schemars(range(max = 10))]
    pub max_retries_per_story: Option<u32>,
}

/// A gate's parameters, or whether it is on.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Gate {
    /// With its template's parameters, or off.
    Switch(bool),
    /// With these over its template's.
    Params(Map<String, Value>),
}

/// An entry of `presets/loops.yaml`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Template {
    /// Repeat protection and a limit on iterations.
    Standard,
    /// Rounds until the goal is met.
    Goal,
    /// Stories, each worked on and verified.
    Mission,
    /// Limits, and a second look at the work.
    Safe,
    /// Limits on time and on tool calls.
    Research,
    /// Limits, and a confirmation of the work.
    Quality,
    /// No gate.
    Blank,
}

/// How often a person is asked about tool calls.
#[derive(Clone, Copy, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ApprovalMode {
    /// Asks about every call.
    Strict,
    /// Asks about what is risky.
    Smart,
    /// Also asks about what is slightly so.
    Auto,
    /// Asks about nothing. Other policies still may.
    Off,
}

/// A mission's stories, as a planner or a file gives them.
#[derive(Debug, Default, Deserialize, JsonSchema)]
pub struct Stories {
    /// In the order of work.
    #[schemars(length(min = 1, max = 100))]
    pub stories: Vec<Story>,
}

/// One piece of a mission.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct Story {
    /// What is to be done.
    #[schemars(length(min = 1, max = 300))]
    pub title: String,
    /// What must be true afterwards.
    #[schemars(length(min = 1, max = 20), inner(length(min = 1, max = 2000)))]
    pub criteria: Vec<String>,
}
