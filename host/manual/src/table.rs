//! The properties of a JSON Schema, as a table in Markdown.

use serde_json::Value;

/// A schema can refer to itself, so references are followed only this far.
const MAX_DEPTH: u8 = 8;

pub struct Table<'a> {
    /// The schema in which references are looked up.
    pub root: &'a Value,
    /// The references that have a table of their own, each with a link to it.
    pub links: &'a [(&'a str, String)],
}

impl Table<'_> {
    /// A row for each property of `object`, or nothing if it has none.
    pub fn of(&self, noun: &str, object: &Value) -> String {
        let Some(properties) = object["properties"].as_object().filter(|all| !all.is_empty())
        else {
            return String::new();
        };
        let mut table = format!("\n| {noun} | Type | Default | Meaning |\n|---|---|---|---|\n");
        for (name, property) in properties {
            let is_required = listed(object, "required").any(|key| key == name);
            let kinds = self.kinds(property, 0).join(" or ") + &range(property);
            let default = match &property["default"] {
                _ if is_required => "Required".into(),
                // A block's defaults stand in its own table.
                Value::Object(_) if kinds.contains("](#") => String::new(),
                Value::Null => String::new(),
                default => format!("`{}`", default.to_string().replace("\",\"", "\", \"")),
            };
            let meaning = property["description"].as_str().unwrap_or_default();
            table += &format!(
                "| `{name}` | {} | {} | {} |\n",
                cell(&kinds),
                cell(&default),
                cell(meaning)
            );
        }
        table
    }

    /// What a value may be.
    fn kinds(&self, schema: &Value, depth: u8) -> Vec<String> {
        let inner = |schema: &Value| match depth {
            MAX_DEPTH => Vec::new(),
            _ => self.kinds(schema, depth + 1),
        };
        if let Some(reference) = schema["$ref"].as_str() {
            return match self.links.iter().find(|(known, _)| *known == reference) {
                Some((_, link)) => vec![link.clone()],
                None => inner(target(self.root, reference)),
            };
        }
        let literal = |value: &Value| {
            format!("`{}`", value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        let mut kinds: Vec<String> =
            (listed(schema, "enum").chain(listed(schema, "const")).map(literal))
                .chain(listed(schema, "anyOf").chain(listed(schema, "oneOf")).flat_map(inner))
                .collect();
        if kinds.is_empty() {
            let holding = |kind: &str, key: &str| match inner(&schema[key]).join(" or ") {
                content if content.is_empty() => kind.to_owned(),
                content => format!("{kind} of {content}"),
            };
            let types =
                listed(schema, "type").filter_map(Value::as_str).filter(|kind| *kind != "null");
            kinds.extend(types.map(|kind| match kind {
                "array" => holding("list", "items"),
                "object" => holding("map", "additionalProperties"),
                other => other.to_owned(),
            }));
        }
        kinds.dedup();
        kinds
    }
}

/// The schema that a `$ref` names.
pub fn target<'a>(root: &'a Value, reference: &str) -> &'a Value {
    root.pointer(reference.trim_start_matches('#')).unwrap_or(&Value::Null)
}

/// The values of a keyword that holds one value or a list of them.
pub fn listed<'a>(schema: &'a Value, keyword: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    let value = &schema[keyword];
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter(|item| !item.is_null())
}

fn range(schema: &Value) -> String {
    match (schema.get("minimum"), schema.get("maximum"), schema.get("maxLength")) {
        (Some(least), Some(most), _) => format!(", {least} to {most}"),
        (Some(least), None, _) if least != 0 => format!(", at least {least}"),
        (_, _, Some(longest)) => format!(", up to {longest} characters"),
        _ => String::new(),
    }
}

/// Text that can stand in one cell.
pub fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}

/// The link to a heading of the same page.
pub fn link(heading: &str) -> String {
    let is_kept = |letter: &char| letter.is_alphanumeric() || "_- ".contains(*letter);
    let anchor: String = heading.to_lowercase().chars().filter(is_kept).collect();
    format!("[`{heading}`](#{})", anchor.replace(' ', "-"))
}
