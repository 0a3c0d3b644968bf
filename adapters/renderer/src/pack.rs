//! The shape of a `pack.yaml`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::bindings::checkrein::plugin::launch::{Delivery, ToolKind};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pack {
    pub program: String,
    pub install: String,
    pub verified_with: Option<String>,
    pub wires: Vec<String>,
    #[serde(default)]
    pub needs_model_limits: bool,
    #[serde(default)]
    pub vars: BTreeMap<String, Value>,
    #[serde(default)]
    pub args: Vec<Value>,
    #[serde(default)]
    pub env: BTreeMap<String, Value>,
    #[serde(default)]
    pub secret_env: BTreeMap<String, Value>,
    #[serde(default)]
    pub files: BTreeMap<String, Value>,
    #[serde(default)]
    pub captured_files: BTreeMap<String, Capture>,
    #[serde(default)]
    pub ends_with_output: bool,
    #[serde(default)]
    pub recognised_by: BTreeMap<String, String>,
    #[serde(default)]
    pub stdin: Value,
    #[serde(default)]
    pub tools: BTreeMap<String, Tool>,
    #[serde(default)]
    pub manifest: BTreeMap<String, Value>,
    #[serde(default)]
    pub warnings: Vec<Value>,
}

impl Pack {
    /// Every value that is a template, but for `vars`.
    pub fn templates(&self) -> impl Iterator<Item = &Value> {
        let maps = [&self.env, &self.secret_env, &self.files, &self.manifest];
        let lists = self.args.iter().chain(&self.warnings).chain([&self.stdin]);
        lists.chain(maps.into_iter().flat_map(BTreeMap::values))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Capture {
    pub args: Vec<String>,
    #[serde(default)]
    pub replace: BTreeMap<String, String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    #[serde(with = "ToolKindName")]
    pub kind: ToolKind,
    #[serde(default)]
    pub scripts: Vec<String>,
    #[serde(default)]
    pub paths: Vec<String>,
    #[serde(default)]
    pub urls: Vec<String>,
    pub code: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ManifestEntry {
    #[serde(with = "DeliveryName")]
    pub delivery: Delivery,
    #[serde(default)]
    pub note: String,
}

#[derive(Deserialize)]
#[serde(remote = "ToolKind", rename_all = "snake_case")]
enum ToolKindName {
    Shell,
    Read,
    Write,
    Fetch,
    Search,
    Spawn,
    Other,
}

#[derive(Deserialize)]
#[serde(remote = "Delivery", rename_all = "snake_case")]
enum DeliveryName {
    Injected,
    Delegated,
    NotApplicable,
}
