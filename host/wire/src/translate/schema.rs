//! JSON Schemas, in the dialects that providers take.

use checkrein_model::json::{Node, Object};
use serde_json::{Map, Value, json};

use super::prompt::Raw;

/// The keywords that no provider takes at the top of a tool's arguments.
const COMBINATIONS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// The limits that Claude's structured output refuses.
const LIMITS: [&str; 10] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "uniqueItems",
];

/// The schema of a tool's arguments. Every provider wants one object that lists its properties.
pub fn of_arguments(schema: Option<Raw<'_>>) -> Raw<'_> {
    let schema = schema.filter(|it| it.starts_with('{')).unwrap_or("{}".into());
    let Ok(object) = Object::own(&schema) else { return schema };
    // Unlike `Object::get`, this heeds the case, as `merged` does. Otherwise the recursion might not end.
    if COMBINATIONS.iter().any(|key| object.node.field(key).is_some_and(|it| !it.is_null()))
        && let Ok(Value::Object(top)) = object.node.to_value()
    {
        return of_arguments(Some(Value::from(merged(top)).to_string().into()));
    }
    let usual = [("type", Some(r#""object""#)), ("properties", Some("{}"))];
    let missing = Vec::from_iter(usual.into_iter().filter(|(key, _)| object.get(key).is_none()));
    if missing.is_empty() { schema } else { object.with(&missing).into() }
}

/// An object with the properties of all its alternatives.
fn merged(mut top: Map<String, Value>) -> Map<String, Value> {
    let alternatives = COMBINATIONS.iter().filter_map(|key| top.get(*key)?.as_array()).flatten();
    let holders = alternatives.map(|it| &it["properties"]).chain(top.get("properties"));
    let properties = Map::from_iter(holders.filter_map(Value::as_object).flat_map(Map::clone));
    top.insert("properties".into(), properties.into());
    describe_instead(&mut top, &COMBINATIONS);
    top
}

/// Takes these keywords out, and tells the model of them in the description.
fn describe_instead(part: &mut Map<String, Value>, keys: &[&str]) {
    let taken = Map::from_iter(keys.iter().filter_map(|key| part.shift_remove_entry(*key)));
    if !taken.is_empty() {
        let own = part.get("description").and_then(Value::as_str).unwrap_or_default();
        let description = format!("{own} It must also fit {}", Value::from(taken));
        part.insert("description".into(), description.trim_start().into());
    }
}

/// The schema as Claude's structured output takes it, with every object closed. None if one must stay open.
pub fn closed(schema: &str) -> Option<String> {
    let mut is_open = false;
    let closed = changed(schema, &mut |part| {
        describe_instead(part, &LIMITS);
        if let Some(alternatives) = part.shift_remove("oneOf") {
            part.insert("anyOf".into(), alternatives);
        }
        if part.contains_key("properties") {
            is_open |= *part.entry("additionalProperties").or_insert(false.into()) != false;
        } else {
            is_open |= part.get("type").is_some_and(|kind| kind == "object");
        }
    });
    (!is_open).then_some(closed)
}

/// Whether OpenAI's strict mode takes it: each object is closed, and requires all its properties.
pub fn can_be_strict(schema: &str) -> bool {
    let mut fits = Node::own(schema).field("properties").is_some();
    changed(schema, &mut |part| {
        let properties = part.get("properties").and_then(Value::as_object);
        if properties.is_some() || part.get("type").is_some_and(|kind| kind == "object") {
            let required = part.get("required").and_then(Value::as_array).map_or(0, Vec::len);
            fits &= part.get("additionalProperties") == Some(&false.into())
                && required == properties.map_or(0, Map::len);
        }
        fits &= !part.contains_key("allOf") && !part.contains_key("oneOf");
    });
    fits
}

/// A schema in Gemini's own dialect of OpenAPI, as JSON Schema.
pub fn from_open_api(schema: &str) -> String {
    changed(schema, &mut |part| {
        let is_nullable = part.remove("nullable").is_some_and(|it| it == true);
        part.retain(|key, _| !matches!(key.as_str(), "propertyOrdering" | "property_ordering"));
        if let Some(kind) = part.get("type").and_then(Value::as_str).map(str::to_ascii_lowercase) {
            part.insert(
                "type".into(),
                if is_nullable { json!([kind, "null"]) } else { kind.into() },
            );
        }
        // Protocol Buffers write a 64-bit number as a string.
        let limits =
            part.iter_mut().filter(|(key, _)| key.starts_with("min") || key.starts_with("max"));
        for (_, limit) in limits {
            if let Some(number) = limit.as_str().and_then(|it| it.parse::<u64>().ok()) {
                *limit = number.into();
            }
        }
    })
}

/// One that is too large or deep to be read as a tree is left as it is.
fn changed(schema: &str, change: &mut dyn FnMut(&mut Map<String, Value>)) -> String {
    let Ok(mut tree) = Node::own(schema).to_value() else { return schema.into() };
    visit(&mut tree, change);
    tree.to_string()
}

fn visit(schema: &mut Value, change: &mut dyn FnMut(&mut Map<String, Value>)) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(|it| visit(it, change)),
        Value::Object(part) => {
            change(part);
            for (key, value) in part {
                match (key.as_str(), value) {
                    ("properties" | "$defs" | "definitions", Value::Object(named)) => {
                        named.values_mut().for_each(|it| visit(it, change));
                    }
                    ("items" | "prefixItems" | "anyOf" | "oneOf" | "allOf" | "any_of", value) => {
                        visit(value, change);
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_keyword_in_another_case_is_an_ordinary_member() {
        for schema in [r#"{"anyof":[]}"#, r#"{"OneOf":[],"allOf":[]}"#] {
            let written: Value = serde_json::from_str(&of_arguments(Some(schema.into()))).unwrap();
            assert_eq!((&written["type"], written.get("allOf")), (&json!("object"), None));
        }
    }
}
