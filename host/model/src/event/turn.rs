//! The data of the events around each turn of a run.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A turn that is about to begin.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TurnStart {
    /// `worker`, `planner` or `verifier`.
    pub role: String,
    /// The same for each turn of one agent, and another for each agent of the run.
    pub conversation: u32,
    /// The round that it belongs to, or 0 before the first.
    pub round: u32,
    /// The absolute paths of the files and folders whose secrets its sandbox hides.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hidden: Vec<String>,
    /// If checkpoints are taken: the absolute paths of the files and folders that they leave out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsaved: Option<Vec<String>>,
    /// If its sandbox has its own processes and files: the absolute paths outside it that commands can change.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub writable: Option<Vec<String>>,
}

/// A turn that a worker has finished.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct TurnEnd {
    /// What it said last.
    pub answer: String,
    /// Which turn of the run it was, from 1. Outside a run it is 0.
    pub round: u32,
    /// Whether the loop's test command has just passed, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tests_passed: Option<bool>,
}
