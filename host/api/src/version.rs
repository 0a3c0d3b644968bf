//! Telling one state of a thing from another, so that a change cannot undo one that its author has not seen.

use checkrein_model::Digest;
use serde::Serialize;
use serde_json::{Map, Value, json};

/// The same for equal values, on any replica.
pub fn version_of(value: &impl Serialize) -> String {
    Digest::of(json!(value).to_string()).hex()[..16].into()
}

/// An object after a change, with `was` for the earlier value of each key that differs.
pub fn with_earlier(new: &impl Serialize, old: &impl Serialize) -> Value {
    let (mut new, old) = (json!(new), json!(old));
    let differing =
        old.as_object().into_iter().flatten().filter(|(key, value)| new[key] != **value);
    new["was"] = Map::from_iter(differing.map(|(key, value)| (key.clone(), value.clone()))).into();
    new
}
