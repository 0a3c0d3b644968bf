//! Handlers in words, from what their components say of them.

use checkrein_runtime::Description;
use serde_json::Value;

const INTRODUCTION: &str = "# Builtin policies

This page is the output of `checkrein policy list --markdown`. To change it, change the policy's doc comments.

The builtins are components like any other, written on the public SDK. [Configuration](configuration.md#policy-entries)
says how to attach one, and [Shell commands](shell.md) what they can see of a command line. Each example shows an entry's
`factory_params`.
";

/// One line for each handler.
pub fn overview(descriptions: &[&Description]) -> String {
    let width = descriptions.iter().map(|description| description.name.len()).max().unwrap_or(0);
    let lines = descriptions
        .iter()
        .map(|description| format!("{:width$}  {}\n", description.name, description.headline()));
    lines.collect::<String>() + "\n`checkrein policy list NAME` shows one in full.\n"
}

/// The reference page.
pub fn page(descriptions: &[&Description]) -> String {
    let mut page = format!("{INTRODUCTION}\n| Handler | What it does |\n|---|---|\n");
    for description in descriptions {
        let name = &description.name;
        page += &format!(
            "| [`{name}`](#{}) | {} |\n",
            name.replace('.', ""),
            cell(&description.headline())
        );
    }
    descriptions.iter().fold(page, |page, description| page + "\n" + &section(description))
}

/// All that is known of one handler.
pub fn section(description: &Description) -> String {
    let Description { name, summary, phases, always, needs, schema, .. } = description;
    let phases: Vec<String> = phases.iter().map(|phase| format!("`{}`", phase.name())).collect();
    let mut text = format!("## {name}\n\n{}\n\nJudges {}.", summary.trim(), phases.join(", "));
    if *always {
        text += " No ALLOW skips it.";
    }
    text.extend(needs.iter().map(|need| format!(" Needs the `{need}` grant.")));
    text + "\n" + &parameters(schema.source())
}

fn parameters(schema: &Value) -> String {
    let Some(properties) =
        schema["properties"].as_object().filter(|properties| !properties.is_empty())
    else {
        return String::new();
    };
    let mut table = "\n| Parameter | Type | Default | Meaning |\n|---|---|---|---|\n".to_owned();
    for (name, property) in properties {
        let required = schema["required"]
            .as_array()
            .is_some_and(|required| required.iter().any(|key| key == name));
        let default = match &property["default"] {
            _ if required => "Required".into(),
            Value::Null => String::new(),
            default => format!("`{}`", default.to_string().replace("\",\"", "\", \"")),
        };
        let meaning = property["description"].as_str().unwrap_or_default();
        table += &format!(
            "| `{name}` | {} | {} | {} |\n",
            cell(&kinds(schema, property, 0).join(" or ")),
            cell(&default),
            cell(meaning)
        );
    }
    table
}

/// What a value may be. A schema can refer to itself, hence the depth.
fn kinds(root: &Value, schema: &Value, depth: u8) -> Vec<String> {
    let inner =
        |schema: &Value| if depth < 4 { kinds(root, schema, depth + 1) } else { Vec::new() };
    let list = |key: &str| {
        schema[key]
            .as_array()
            .map_or(std::slice::from_ref(&schema[key]), Vec::as_slice)
            .iter()
            .filter(|item| !item.is_null())
    };
    if let Some(target) =
        schema["$ref"].as_str().and_then(|path| root.pointer(path.trim_start_matches('#')))
    {
        return inner(target);
    }
    let literal = |value: &Value| {
        format!("`{}`", value.as_str().map_or_else(|| value.to_string(), String::from))
    };
    let mut named: Vec<String> = list("enum")
        .chain(list("const"))
        .map(literal)
        .chain(list("anyOf").chain(list("oneOf")).flat_map(inner))
        .collect();
    if named.is_empty() {
        named.extend(list("type").filter_map(Value::as_str).filter(|kind| *kind != "null").map(
            |kind| {
                match kind {
                    "array" => format!("list of {}", inner(&schema["items"]).join(" or "))
                        .trim_end_matches(" of ")
                        .into(),
                    "object" => "map".into(),
                    other => other.to_owned(),
                }
            },
        ));
    }
    named.dedup();
    named
}

fn cell(text: &str) -> String {
    text.replace('\n', " ").replace('|', "\\|")
}
