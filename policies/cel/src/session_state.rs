//! `event.session_state`, and the updates that change it.

use checkrein_sdk::prelude::*;
use serde_json::{Map, Value};

/// One value, since an expression may range over the keys and the host cannot list them.
pub const STORED: State<Map<String, Value>> = State::new(Scope::Session, "session_state");

// In Omnigent these keys steer the builtins. Here they could not, so a rule that writes one would
// silently not do what its author meant.
const RESERVED_PREFIX: &str = "_policy_";
const RESERVED: [&str; 2] =
    ["subagent_cost_ask_approved_usd", "subagent_cost_over_budget_approved_usd"];

#[derive(Deserialize)]
pub struct Update {
    key: String,
    action: Action,
    #[serde(default)]
    value: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Action {
    Set,
    Increment,
    Delete,
    Append,
}

impl Update {
    pub fn set((key, value): (String, Value)) -> Self {
        Self { key, action: Action::Set, value }
    }
}

/// Applies the updates in order: all of them, or none.
pub fn apply(updates: Vec<Update>) -> Result<()> {
    if updates.is_empty() {
        return Ok(());
    }
    let mut state = STORED.get()?;
    for Update { key, action, value } in updates {
        if key.starts_with(RESERVED_PREFIX) || RESERVED.contains(&key.as_str()) {
            return Err("`state_updates` writes a reserved key".into());
        }
        match action {
            Action::Set => drop(state.insert(key, value)),
            Action::Delete => drop(state.remove(&key)),
            Action::Increment => {
                let total = state.entry(key).or_insert(0.into());
                *total = sum(total, &value).ok_or("`increment` needs numbers that have a sum")?;
            }
            Action::Append => {
                let list = state.entry(key).or_insert(Value::Array(Vec::new()));
                list.as_array_mut().ok_or("`append` needs a key that holds a list")?.push(value);
            }
        }
    }
    STORED.set(&state)
}

fn sum(left: &Value, right: &Value) -> Option<Value> {
    match (left.as_i64(), right.as_i64()) {
        (Some(left), Some(right)) => left.checked_add(right).map(Value::from),
        _ => serde_json::Number::from_f64(left.as_f64()? + right.as_f64()?).map(Value::Number),
    }
}
