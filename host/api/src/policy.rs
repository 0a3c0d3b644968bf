//! Policies as callers write them, and as they are shown.

use checkrein_config::{FlatEntry, PolicyEntries, PolicyEntry};
use checkrein_model::Digest;
use checkrein_store::PolicyRecord;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub const POLICIES: &str = "/v1/policies";

/// Where a policy was declared.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PolicySource {
    Config,
    Api,
}

/// An attached policy.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub entry: FlatEntry,
    pub enabled: bool,
    /// Its place in its level, from 0.
    pub position: usize,
    /// `config` or `api`. Only its file can change a policy of the first kind.
    #[schemars(with = "String")]
    pub source: PolicySource,
    /// Whether a user may not change it.
    pub locked: bool,
    /// What to send as `If-Match` with a change.
    pub version: String,
    pub created_by: Option<String>,
    pub created_at: Option<String>,
    pub updated_at: Option<String>,
}

impl Policy {
    pub fn added(record: &PolicyRecord, position: usize) -> Self {
        Self {
            id: record.id.clone(),
            name: record.name.clone(),
            entry: flat_entry(record),
            enabled: record.enabled,
            position,
            source: PolicySource::Api,
            locked: record.locked,
            version: crate::version_of(&(&record.name, &record.entry, record.enabled)),
            created_by: Some(record.created_by.clone()),
            created_at: Some(record.at.to_string()),
            updated_at: record.updated.map(|at| at.to_string()),
        }
    }

    pub fn configured(entries: &PolicyEntries) -> impl Iterator<Item = Self> {
        entries.placed().enumerate().map(|(position, (name, entry, _))| Self {
            id: format!("config-{}", &Digest::of(name).hex()[..24]),
            name: name.into(),
            entry: entry.flat().unwrap_or_default(),
            enabled: true,
            position,
            source: PolicySource::Config,
            locked: true,
            version: String::new(),
            created_by: None,
            created_at: None,
            updated_at: None,
        })
    }

    /// The same with only the handler and the mode of its entry, as it is shown to anyone but an admin.
    pub fn outline(self) -> Self {
        Self { entry: self.entry.outline(), version: String::new(), ..self }
    }
}

/// A stored policy's entry in its flat form. It can always be read, since one that cannot be
/// attached is never stored.
pub fn flat_entry(record: &PolicyRecord) -> FlatEntry {
    let entry = PolicyEntry::read(&record.entry).ok();
    entry.and_then(|entry| entry.flat().ok()).unwrap_or_default()
}

/// A policy to attach: an entry as in a configuration file, with its name.
#[derive(Clone, Serialize, Deserialize)]
pub struct NewPolicy {
    pub name: Option<String>,
    pub enabled: Option<bool>,
    pub position: Option<usize>,
    #[serde(flatten)]
    pub entry: Map<String, Value>,
}

impl NewPolicy {
    /// A policy with this name and this entry, which must be an object.
    pub fn named(name: &str, entry: Value) -> Self {
        let entry = if let Value::Object(keys) = entry { keys } else { Map::new() };
        Self { name: Some(name.into()), enabled: None, position: None, entry }
    }
}

impl JsonSchema for NewPolicy {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "NewPolicy".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = PolicyEntry::json_schema(generator).to_value();
        schema["properties"]["name"] = json_schema!({
            "description": "Its name within its level. The default is its handler's.",
            "type": ["string", "null"],
        })
        .into();
        schema["properties"]["enabled"] =
            json_schema!({"description": "Whether it runs. It does by default.", "type": ["boolean", "null"]}).into();
        schema["properties"]["position"] = json_schema!({
            "description": "Its place in its level, from 0. The default is the last that it may take.",
            "type": ["integer", "null"],
            "minimum": 0,
            "maximum": 1_000_000,
        })
        .into();
        schema.try_into().expect("an object is a schema")
    }
}

/// An agent, or an entry of `agents`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Agent {
    pub name: String,
    /// The agent whose tools it has.
    pub agent: String,
    /// Whether it is an entry of `agents`.
    pub configured: bool,
    /// Its agent level, in order.
    pub policies: Vec<Policy>,
}
