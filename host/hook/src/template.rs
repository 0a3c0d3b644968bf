//! JSON with `{{ name }}` in its strings.

use serde_json::Value;

/// The value of each name that has one.
pub type Variables<'a> = &'a dyn Fn(&str) -> Option<Value>;

/// The template with its names filled in, or none if one has no value. A string that is only a name
/// becomes that value, whatever its type. A value is never searched for more names.
pub fn fill(template: &Value, variables: Variables<'_>) -> Option<Value> {
    match template {
        Value::String(text) => fill_text(text, variables),
        Value::Array(items) => items.iter().map(|item| fill(item, variables)).collect(),
        Value::Object(members) => {
            members.iter().map(|(key, it)| Some((key.clone(), fill(it, variables)?))).collect()
        }
        other => Some(other.clone()),
    }
}

fn fill_text(text: &str, variables: Variables<'_>) -> Option<Value> {
    let mut parts = text.split("{{");
    let mut filled = parts.next()?.to_owned();
    for part in parts {
        let (name, rest) = part.split_once("}}")?;
        let value = variables(name.trim())?;
        if text.len() == "{{}}".len() + name.len() {
            return Some(value);
        }
        filled = filled + &as_text(value) + rest;
    }
    Some(filled.into())
}

/// A string as it is, and any other value as JSON.
pub fn as_text(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Lays the members of `more` over those of `json`, at every depth.
pub fn merge(json: &mut Value, more: Value) {
    match more {
        Value::Object(members) if json.is_object() => {
            members.into_iter().for_each(|(key, it)| merge(&mut json[key], it))
        }
        other => *json = other,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_stays_data_and_a_missing_one_fills_nothing() {
        let variables =
            |name: &str| json!({"reason": "\"{{ count }}\"", "count": 3}).get(name).cloned();
        let template = json!({"whole": "{{ count }}", "within": ["{{count}}: {{ reason }}."]});
        assert_eq!(
            fill(&template, &variables),
            Some(json!({"whole": 3, "within": ["3: \"{{ count }}\"."]}))
        );
        assert_eq!(fill(&json!({"a": "{{ changed }}"}), &variables), None);
    }
}
