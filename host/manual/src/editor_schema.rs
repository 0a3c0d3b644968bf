//! The JSON Schema of the configuration file, for editors.

use checkrein_config::Config;
use checkrein_runtime::Description;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

/// The schema of the file, which also completes the names of these handlers and checks their parameters. It takes any
/// other handler too, since a file may load modules of its own.
pub fn with_handlers(handlers: &[&Description]) -> Value {
    // Editors know this draft best.
    let mut schema =
        SchemaSettings::draft07().into_generator().into_root_schema_for::<Config>().to_value();
    schema["title"] = json!("Checkrein's configuration");
    schema["patternProperties"] =
        json!({"^x-": {"description": "Ignored, so that it can hold anchors."}});

    let (mut names, mut rules) = (Vec::new(), Vec::new());
    for handler in handlers {
        let name = &handler.name;
        let home = format!("#/definitions/handler.{name}");
        let mut parameters = handler.schema.source().clone();
        move_to(&home, &mut parameters);
        schema["definitions"][format!("handler.{name}")] = parameters;
        names.push(json!({"const": name, "description": handler.headline()}));
        rules.push(json!({
            "if": {"properties": {"handler": {"const": name}}, "required": ["handler"]},
            "then": {"properties": {"factory_params": {"anyOf": [{"$ref": home}, {"type": "null"}]}}},
        }));
    }
    let entry = &mut schema["definitions"]["PolicyEntry"];
    entry["allOf"] = rules.into();
    if let Some(forms) = entry["properties"]["handler"]["anyOf"].as_array_mut() {
        forms.extend(names);
    }
    schema
}

/// Makes a schema that stood alone fit to stand at `home` in another, where its own references must still lead into it.
fn move_to(home: &str, schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(|item| move_to(home, item)),
        Value::Object(members) => {
            members.retain(|key, value| {
                !(value.is_string() && ["$schema", "$id"].contains(&key.as_str()))
            });
            for (key, value) in members {
                match value.as_str().and_then(|text| text.strip_prefix('#')) {
                    Some(pointer) if key == "$ref" => *value = format!("{home}{pointer}").into(),
                    _ => move_to(home, value),
                }
            }
        }
        _ => {}
    }
}
