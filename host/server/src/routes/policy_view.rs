//! A policy as callers see it.

use checkrein_model::Digest;
use checkrein_model::config::{FlatEntry, PolicyEntries, PolicyEntry};
use checkrein_store::{PolicyRecord, Role};
use schemars::JsonSchema;
use serde::Serialize;

use crate::accounts::Caller;

/// An attached policy.
#[derive(Serialize, JsonSchema)]
pub struct Policy {
    pub id: String,
    pub name: String,
    #[serde(flatten)]
    pub entry: FlatEntry,
    pub enabled: bool,
    /// Its place in its level, from 0.
    position: usize,
    /// `config` or `api`. Only its file can change a policy of the first kind.
    source: &'static str,
    /// Whether a user may not change it.
    locked: bool,
    created_by: Option<String>,
    created_at: Option<String>,
    updated_at: Option<String>,
}

impl Policy {
    pub fn added(record: &PolicyRecord, position: usize) -> Self {
        Self {
            id: record.id.clone(),
            name: record.name.clone(),
            entry: flat(record),
            enabled: record.enabled,
            position,
            source: "api",
            locked: record.locked,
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
            source: "config",
            locked: true,
            created_by: None,
            created_at: None,
            updated_at: None,
        })
    }

    /// For a policy of the server or agent level, whose details are the admins' alone.
    pub fn shown_to(self, caller: &Caller) -> Self {
        if caller.role == Role::Admin { self } else { Self { entry: self.entry.outline(), ..self } }
    }
}

/// An entry that cannot be read is never stored, since it cannot be attached.
pub fn flat(record: &PolicyRecord) -> FlatEntry {
    let entry = PolicyEntry::read(&record.entry).ok();
    entry.and_then(|entry| entry.flat().ok()).unwrap_or_default()
}
