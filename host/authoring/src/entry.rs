//! The entry with which an author tries or attaches a module.

use checkrein_config::CommandError;
use checkrein_model::{choices, hint};
use serde_json::{Value, json};

/// How to attach one of a module's handlers.
#[derive(Default)]
pub struct EntryOptions {
    /// The handler, if the module has more than one.
    pub handler: Option<String>,
    /// Its parameters.
    pub params: Option<Value>,
    /// What it may reach.
    pub grants: Option<Value>,
}

impl EntryOptions {
    /// Whether any of them is set.
    pub fn is_given(&self) -> bool {
        self.handler.is_some() || self.params.is_some() || self.grants.is_some()
    }

    /// The entry, for a module with these handlers. It has only the keys that were given.
    pub fn entry(&self, handlers: &[&str]) -> Result<Value, CommandError> {
        let all = || handlers.iter().copied();
        let handler = match (self.handler.as_deref(), handlers) {
            (None, [only]) => only,
            (Some(name), _) if handlers.contains(&name) => name,
            (Some(name), _) => {
                return Err(CommandError::usage(format!(
                    "the module has no handler `{name}`. {}",
                    hint(name, all())
                )));
            }
            (None, _) => {
                return Err(CommandError::usage(format!(
                    "the module has several handlers. Give --handler with {}.",
                    choices(all())
                )));
            }
        };
        let mut entry = json!({"handler": handler});
        for (key, value) in [("factory_params", &self.params), ("grants", &self.grants)] {
            value.iter().for_each(|value| entry[key] = value.clone());
        }
        Ok(entry)
    }
}
