//! The ids of what a session has created, and so may change.

use checkrein_sdk::prelude::*;
use serde_json::Value;

// Together these keep the state inside the host's limit.
const MAX_IDS: usize = 2_000;
const MAX_ID_BYTES: usize = 256;

const MAX_DEPTH: usize = 20;

/// Oldest first.
const CREATED: State<Vec<String>> = State::new(Scope::Session, "created");

pub fn ids() -> Result<Vec<String>> {
    CREATED.get()
}

/// Remembers each string under one of `keys` in a tool's result. A result that is not JSON, as an
/// error message is not, holds none.
pub fn remember(result: &Event, keys: &[&str]) -> Result<()> {
    let Ok(value) = serde_json::from_str(&result.texts().concat()) else {
        return Ok(());
    };
    let mut found = Vec::new();
    collect(&value, keys, MAX_DEPTH, &mut found);

    let mut ids = ids()?;
    for id in found.into_iter().filter(|id| id.len() <= MAX_ID_BYTES).take(MAX_IDS) {
        if !ids.iter().any(|known| known == id) {
            ids.push(id.to_owned());
        }
    }
    ids.drain(..ids.len().saturating_sub(MAX_IDS));
    CREATED.set(&ids)
}

fn collect<'a>(value: &'a Value, keys: &[&str], depth: usize, found: &mut Vec<&'a str>) {
    let Some(depth) = depth.checked_sub(1) else {
        return;
    };
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect(item, keys, depth, found)),
        Value::Object(members) => {
            found.extend(keys.iter().filter_map(|key| members.get(*key)?.as_str()));
            members.values().for_each(|member| collect(member, keys, depth, found));
        }
        _ => {}
    }
}
