//! Writes a rendered value in the form that its file's name calls for.

use std::fmt::Write;

use serde_json::Value;

use crate::template::text;

/// The contents of the file at `path`, or none if there is to be no such file.
pub fn write(path: &str, value: Value) -> Result<Option<String>, String> {
    let extension = path.rsplit_once('.').map(|(_, extension)| extension);
    match (extension, value) {
        (_, Value::Null) => Ok(None),
        (Some("json" | "toml" | "yaml" | "yml"), Value::String(_)) => Err(format!(
            "`{path}` is given as text, in which a value could become syntax. Give a map or a list"
        )),
        (Some("toml"), value) => toml::to_string(&value)
            .map(Some)
            .map_err(|error| format!("`{path}` cannot be written as TOML: {error}")),
        (Some("yaml" | "yml"), value) => Ok(Some(yaml(&value))),
        (_, value) => Ok(text(value)),
    }
}

/// YAML in its JSON form, where every string is quoted. YAML forbids some characters that JSON
/// leaves bare, and takes others for line breaks.
fn yaml(value: &Value) -> String {
    value.to_string().chars().fold(String::new(), |mut yaml, c| {
        match c {
            '\u{7f}'..='\u{9f}'
            | '\u{2028}'
            | '\u{2029}'
            | '\u{feff}'
            | '\u{fffe}'
            | '\u{ffff}' => {
                _ = write!(yaml, "\\u{:04x}", u32::from(c));
            }
            _ => yaml.push(c),
        }
        yaml
    })
}
