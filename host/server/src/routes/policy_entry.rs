//! A policy as callers write it.

use checkrein_model::config::PolicyEntry;
use checkrein_store::{PolicyRecord, Role};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::accounts::Caller;
use crate::api::{ApiError, check_name};

/// A policy to attach: an entry as in a configuration file, with its name.
#[derive(Deserialize)]
pub struct NewPolicy {
    name: Option<String>,
    enabled: Option<bool>,
    #[serde(flatten)]
    entry: Map<String, Value>,
}

impl NewPolicy {
    /// `path` leads to the policy in the body, and ends with a dot unless it is empty.
    pub fn record(self, by: &Caller, path: &str) -> Result<PolicyRecord, ApiError> {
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
        schema.try_into().expect("an object is a schema")
    }
}
