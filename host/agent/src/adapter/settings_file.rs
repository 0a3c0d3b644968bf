//! Reads and writes an agent's own settings, in the format that the file's name calls for.

use std::path::Path;

use checkrein_config::{Document, read_bounded};
use checkrein_model::decode;
use serde_json::Value;

const MAX_BYTES: usize = 32 << 20;

/// The error does not quote the file, which may hold a credential.
pub fn read(path: &Path) -> Result<Value, String> {
    let bytes = read_bounded(path, MAX_BYTES).map_err(|error| error.to_string());
    let value = bytes.and_then(|bytes| {
        decode(&bytes)
            .ok()
            .and_then(|text| parse(path, &text))
            .ok_or("it is not well formed".into())
    });
    value.map_err(|cause| format!("{} cannot be read: {cause}", path.display()))
}

pub fn parse(path: &Path, text: &str) -> Option<Value> {
    match path.extension().and_then(|it| it.to_str()) {
        Some("toml") => toml::from_str(text).ok(),
        Some("yaml" | "yml") => Some(Document::parse(path, text.as_bytes()).ok()?.value().clone()),
        _ => jsonc_parser::parse_to_serde_value(text, &Default::default()).ok(),
    }
}

/// JSON serves as YAML too.
pub fn text(path: &Path, value: &Value) -> Option<String> {
    match path.extension().is_some_and(|it| it == "toml") {
        true => toml::to_string(value).ok(),
        false => Some(value.to_string()),
    }
}

/// Maps are merged, null removes a key, and any other value replaces the one below.
pub fn lay_over(below: &mut Value, above: Value) {
    match (below, above) {
        (Value::Object(below), Value::Object(above)) => {
            for (key, value) in above {
                match value {
                    Value::Null => _ = below.shift_remove(&key),
                    value => lay_over(below.entry(key).or_insert(Value::Null), value),
                }
            }
        }
        (below, above) => *below = above,
    }
}
