//! Tests on a payload, or on a line of an agent's log.

use serde::Deserialize;
use serde_json::Value;

/// Holds if there is a value at the JSON Pointer `at`, and that passes each test that is given.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Condition {
    at: String,
    is: Option<Value>,
    is_not: Option<Vec<Value>>,
    is_text: Option<bool>,
    /// White space before it does not count.
    starts_with: Option<String>,
    contains: Option<String>,
    /// A JSON Pointer into the payload.
    same_as: Option<String>,
}

impl Condition {
    pub fn holds(&self, json: &Value, payload: &Value) -> bool {
        let Some(value) = json.pointer(&self.at) else { return false };
        let text = value.as_str();
        self.is.as_ref().is_none_or(|wanted| value == wanted)
            && self.is_not.as_ref().is_none_or(|others| !others.contains(value))
            && self.is_text.is_none_or(|wanted| text.is_some() == wanted)
            && self
                .starts_with
                .as_ref()
                .is_none_or(|start| text.is_some_and(|it| it.trim_start().starts_with(start)))
            && self.contains.as_ref().is_none_or(|part| text.is_some_and(|it| it.contains(part)))
            && self.same_as.as_ref().is_none_or(|pointer| payload.pointer(pointer) == Some(value))
    }

    pub fn all_hold(conditions: &[Self], json: &Value, payload: &Value) -> bool {
        conditions.iter().all(|it| it.holds(json, payload))
    }
}
