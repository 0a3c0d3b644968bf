//! Reads a third party's pack folder or component.

use std::path::Path;

use checkrein_config::{Document, read_bounded};
use checkrein_model::decode;
use serde_json::Value;

const MAX_TEMPLATES: usize = 64;

/// The name of the agent at `path`: its folder's, or its file's without `.wasm`.
pub fn name(path: &Path) -> &str {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    name.strip_suffix(".wasm").unwrap_or(name)
}

/// A folder's `pack.yaml`, with each file that its `templates` names moved into `files`.
pub fn pack(folder: &Path) -> Result<Value, String> {
    let mut pack = read_structured(folder, "pack.yaml")?;
    let members = pack.as_object_mut().ok_or("pack.yaml must hold a map")?;
    let Some(templates) = members.remove("templates") else { return Ok(pack) };
    let misshapen = || {
        format!("`templates` must map at most {MAX_TEMPLATES} paths to files of the pack's folder")
    };
    let templates = templates.as_object().filter(|it| it.len() <= MAX_TEMPLATES);
    let files = members.entry("files").or_insert(Value::Object(Default::default()));
    let files = files.as_object_mut().ok_or("`files` must be a map")?;
    for (path, file) in templates.ok_or_else(misshapen)? {
        let file = file.as_str().ok_or_else(misshapen)?;
        let template = match file.rsplit_once('.') {
            Some((_, "json" | "yaml" | "yml")) => read_structured(folder, file)?,
            _ => decode(&read_inside(folder, file)?)
                .map_err(|line| format!("line {line} of `{file}` is not UTF-8 text"))?
                .into(),
        };
        if files.insert(path.clone(), template).is_some() {
            return Err(format!("`{path}` is under both `files` and `templates`. Keep one"));
        }
    }
    Ok(pack)
}

fn read_structured(folder: &Path, file: &str) -> Result<Value, String> {
    let document = Document::parse(&folder.join(file), &read_inside(folder, file)?);
    Ok(document.map_err(|mistake| mistake.to_string())?.value().clone())
}

/// Reads a file, provided that it is still in the folder once every link has been followed.
fn read_inside(folder: &Path, file: &str) -> Result<Vec<u8>, String> {
    let real = |path: &Path| {
        path.canonicalize().map_err(|error| format!("`{file}` cannot be read: {error}"))
    };
    let path = real(&folder.join(file))?;
    if !path.starts_with(real(folder)?) {
        return Err(format!("`{file}` is outside the pack's folder. Put a copy of it there"));
    }
    read(&path, Document::MAX_BYTES)
}

/// A regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>, String> {
    let shown = path.display();
    if !path.is_file() {
        return Err(format!("{shown} is not a file"));
    }
    let bytes =
        read_bounded(path, limit).map_err(|error| format!("{shown} cannot be read: {error}"))?;
    if bytes.len() > limit {
        return Err(format!("{shown} is larger than {} MiB", limit >> 20));
    }
    Ok(bytes)
}
