//! The classification labels in a tool's result.

use serde_json::Value;

const MAX_DEPTH: usize = 20;

/// The strings under any of `keys` in JSON text, trimmed and in lower case. Other text has none.
pub fn labels_in(text: &str, keys: &[String]) -> Vec<String> {
    let mut labels = Vec::new();
    if let Ok(value) = serde_json::from_str(text) {
        collect(&value, keys, 0, &mut labels);
    }
    labels
}

fn collect(value: &Value, keys: &[String], depth: usize, labels: &mut Vec<String>) {
    match value {
        _ if depth > MAX_DEPTH => {}
        Value::Array(items) => items.iter().for_each(|item| collect(item, keys, depth + 1, labels)),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value.as_str() {
                    Some(label) if keys.contains(key) => labels.push(label.trim().to_lowercase()),
                    _ => collect(value, keys, depth + 1, labels),
                }
            }
        }
        _ => {}
    }
}
