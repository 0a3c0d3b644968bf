//! From a policy as a caller writes it to its record.

use checkrein_api::{NewPolicy, flat_entry};
use checkrein_config::PolicyEntry;
use checkrein_store::{PolicyRecord, Role};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::accounts::Caller;
use crate::rest::{ApiError, check_name};

/// `path` leads to the policy in the body, and ends with a dot unless it is empty.
pub fn new_record(new: NewPolicy, by: &Caller, path: &str) -> Result<PolicyRecord, ApiError> {
    if new.position.is_some() {
        let remedy = "the list's own order is the policies'. Leave it out.";
        return Err(ApiError::invalid(&format!("{path}position"), remedy));
    }
    let entry = Value::from(new.entry);
    let handler = || Some(PolicyEntry::read(&entry).ok()?.handler.ok()?.name);
    // An entry with no handler is refused when it is attached, and the error names the key.
    let name = new.name.or_else(handler).unwrap_or("unnamed".into());
    check_name(&format!("{path}name"), &name)?;
    Ok(PolicyRecord {
        enabled: new.enabled.unwrap_or(true),
        locked: by.role == Role::Admin,
        ..PolicyRecord::new(&name, entry, &by.user)
    })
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
        let entry = flat_entry(&record).patched(changes);
        let (name, enabled) = (name.unwrap_or(record.name), enabled.unwrap_or(record.enabled));
        Ok(PolicyRecord { name, enabled, entry, ..record })
    }
}
