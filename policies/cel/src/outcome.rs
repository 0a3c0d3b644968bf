//! What an expression's value means.

use checkrein_sdk::Result;
use serde_json::Value;

use crate::session_state::Update;

pub enum Decision {
    Abstain,
    Allow,
    Ask,
    Deny,
}

pub struct Outcome {
    pub decision: Decision,
    pub reason: Option<String>,
    pub updates: Vec<Update>,
}

impl Outcome {
    /// None if the value says that the rule did not match. No error quotes the value, which may
    /// come from the event.
    pub fn read(value: Value) -> Result<Option<Self>> {
        let mut members = match value {
            Value::Null | Value::Bool(false) => return Ok(None),
            Value::Object(members) if members.is_empty() => return Ok(None),
            Value::Object(members) => members,
            _ => return Err(r#"the expression must give a map, such as {"result": "DENY"}"#.into()),
        };
        let mut take = |key| members.remove(key).unwrap_or_default();
        let decision = match take("result").as_str().map(str::to_ascii_uppercase).as_deref() {
            Some("ABSTAIN") => Decision::Abstain,
            Some("ALLOW") => Decision::Allow,
            Some("ASK") => Decision::Ask,
            Some("DENY") => Decision::Deny,
            _ => return Err("the expression's `result` must be ALLOW, ASK, DENY or ABSTAIN".into()),
        };
        let reason = match take("reason") {
            Value::Null => None,
            Value::String(reason) => Some(reason).filter(|reason| !reason.is_empty()),
            _ => return Err("the expression's `reason` must be a string".into()),
        };
        let updates = match take("state_updates") {
            Value::Null => Vec::new(),
            Value::Object(values) => values.into_iter().map(Update::set).collect(),
            list => serde_json::from_value(list).map_err(|_| {
                "`state_updates` must be a list of {key, action, value}, \
                 where `action` is set, increment, delete or append"
            })?,
        };
        Ok(Some(Self { decision, reason, updates }))
    }
}
