//! A policy as callers write it.

use checkrein_model::config::PolicyEntry;
use checkrein_store::{PolicyRecord, Role};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::policy_view::flat;
use crate::accounts::Caller;
use crate::api::{ApiError, check_name};

/// A policy to attach: an entry as in a configuration file, with its name.
#[derive(Deserialize)]
pub struct NewPolicy {
    name: Option<String>,
    enabled: Option<bool>,
    pub position: Option<usize>,
    #[serde(flatten)]
    entry: Map<String, Value>,
}

impl NewPolicy {
    /// `path` leads to the policy in the body, and ends with a dot unless it is empty.
    pub fn record(self, by: &Caller, path: &str) -> Result<PolicyRecord, ApiError> {
        if self.position.is_some() {
            let remedy = "the list's own order is the policies'. Leave it out.";
            return Err(ApiError::invalid(&format!("{path}position"), remedy));
        }
        let entry = Value::from(self.entry);
        let handler = || Some(PolicyEntry::read(&entry).ok()?.handler().ok()?.name);
        // An entry with no handler is refused when it is attached, and the error names the key.
        let name = self.name.or_else(handler).unwrap_or("unnamed".into());
        check_name(&format!("{path}name"), &name)?;
        Ok(PolicyRecord {
            enabled: self.enabled.unwrap_or(true),
            locked: by.role == Role::Admin,
            ..PolicyRecord::new(&name, entry, &by.user)
        })
    }
}

/// The keys of a policy to change. Each replaces the old value whole, and null unsets an entry's.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct PolicyPatch(NewPolicy);

impl PolicyPatch {
    pub fn position(&self) -> Option<usize> {
        self.0.position
    }

    pub fn over(self, record: PolicyRecord) -> Result<PolicyRecord, ApiError> {
        let NewPolicy { name, enabled, entry: changes, .. } = self.0;
        name.iter().try_for_each(|name| check_name("name", name))?;
        let mut entry = json!(flat(&record));
        // Any way of naming a handler replaces the old one, and its parameters if it holds its own.
        for key in ["handler", "function", "callable", "prompt"] {
            let Some(target) = changes.get(key).filter(|target| !target.is_null()) else {
                continue;
            };
            entry["handler"] = Value::Null;
            if key == "prompt" || !target["arguments"].is_null() {
                entry["factory_params"] = Value::Null;
            }
        }
        changes.into_iter().for_each(|(key, value)| entry[key] = value);
        if let Value::Object(keys) = &mut entry {
            keys.retain(|_, value| !value.is_null());
        }
        let (name, enabled) = (name.unwrap_or(record.name), enabled.unwrap_or(record.enabled));
        Ok(PolicyRecord { name, enabled, entry, ..record })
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
