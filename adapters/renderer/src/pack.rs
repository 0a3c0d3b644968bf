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
    pub wires: Vec<String>,
    #[serde(default)]
    pub args: Vec<Value>,
    #[serde(default)]
    pub env: BTreeMap<String, Value>,
    #[serde(default)]
    pub secret_env: BTreeMap<String, String>,
    #[serde(default)]
    pub files: BTreeMap<String, Value>,
    #[serde(default)]
    pub stdin: Value,
    #[serde(default)]
    pub tools: BTreeMap<String, Tool>,
    #[serde(default)]
    pub manifest: BTreeMap<String, ManifestEntry>,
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
