//! A policy entry in one form, however it was written.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::schema::Problem;
use crate::{Approvers, Grants, Limits, Mode, OnError, PolicyEntry};

/// An entry with every key. As JSON it reads back as an entry of the same meaning.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct FlatEntry {
    /// The handler's name.
    pub handler: String,
    /// Its parameters.
    pub factory_params: Value,
    /// Whether its verdicts are enforced.
    pub mode: Mode,
    condition: Option<IndexMap<String, Vec<String>>>,
    set_labels: Option<Vec<String>>,
    ask_timeout: Option<u64>,
    #[serde(rename = "final")]
    is_final: Option<bool>,
    allow_for_session: Option<bool>,
    allow_always: Option<bool>,
    approvers: Option<Approvers>,
    allow_self_approval: Option<bool>,
    paid_only: Option<bool>,
    rewrite: Option<bool>,
    on_error: Option<OnError>,
    grants: Option<Grants>,
    limits: Option<Limits>,
}

impl PolicyEntry {
    /// The entry in its flat form.
    pub fn flat(&self) -> Result<FlatEntry, Problem> {
        let (handler, condition) = (self.handler.clone()?, self.condition.clone());
        Ok(FlatEntry {
            handler: handler.written_name,
            factory_params: handler.params,
            mode: self.mode.unwrap_or_default(),
            condition: (!condition.is_empty()).then(|| condition.into_iter().collect()),
            set_labels: self.set_labels.clone(),
            ask_timeout: self.ask_timeout,
            is_final: self.is_final,
            allow_for_session: self.allow_for_session,
            allow_always: self.allow_always,
            approvers: self.approvers.clone(),
            allow_self_approval: self.allow_self_approval,
            paid_only: self.paid_only,
            rewrite: self.rewrite,
            on_error: self.on_error,
            grants: self.grants.clone(),
            limits: self.limits,
        })
    }
}

impl FlatEntry {
    /// Only the handler and the mode. The rest can hold secrets, or show how to get round the policy.
    pub fn outline(self) -> Self {
        Self { handler: self.handler, mode: self.mode, ..Self::default() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Schema;

    /// An edit is laid over the flat form, so a key that it lacked would be lost.
    #[test]
    fn the_flat_form_has_every_key_that_adds_a_meaning() {
        let (written, flat) =
            (Schema::of::<PolicyEntry>(), serde_json::json!(FlatEntry::default()));
        let keys = written.source()["properties"].as_object().unwrap().keys();
        let mut lacking: Vec<_> = keys.filter(|key| flat.get(key).is_none()).collect();
        lacking.sort();
        assert_eq!(lacking, ["callable", "function", "on", "prompt", "type"]);
    }
}
