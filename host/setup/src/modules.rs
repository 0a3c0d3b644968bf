//! The files of `policy_modules`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use checkrein_config::{Mistakes, Place, read_bounded};
use checkrein_engine::Registry;
use checkrein_runtime::Runtime;

/// Loads one entry of `policy_modules`, and returns the files that it stood for.
pub async fn load_modules(
    registry: &mut Registry,
    written: &Path,
    place: &Place,
    mistakes: &mut Mistakes,
) -> Vec<PathBuf> {
    let mut note = |path: &Path, cause: String| {
        mistakes.push(
            place.mistake(format!("the module {} cannot be loaded: {cause}.", path.display())),
        );
    };
    let unreadable = |error: io::Error| {
        format!("{error}. Give a `.wasm` file or a folder of them, relative to this file")
    };
    let path = place.resolve(written);
    if is_python(written, &path) {
        note(written, "it is a Python module, and Checkrein runs only WebAssembly components. Start one with `checkrein policy new --lang python NAME`, which builds it with componentize-py, and list the `.wasm` file here".into());
        return Vec::new();
    }
    let files =
        module_files(&path).map_err(|error| note(&path, unreadable(error))).unwrap_or_default();
    for file in &files {
        match read_bounded(file, Runtime::MAX_COMPONENT_BYTES) {
            Ok(bytes) => {
                registry.add(&bytes).await.unwrap_or_else(|error| note(file, error.to_string()))
            }
            Err(error) => note(file, unreadable(error)),
        }
    }
    files
}

/// Whether an entry is a Python file or package, or a dotted name such as Omnigent takes.
fn is_python(written: &Path, resolved: &Path) -> bool {
    let text = written.to_string_lossy();
    let is_identifier =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || c == '_');
    let dotted = text.contains('.')
        && text.split('.').all(is_identifier)
        && !text.to_lowercase().ends_with(".wasm");
    text.ends_with(".py") || resolved.join("__init__.py").exists() || (dotted && !resolved.exists())
}

/// A folder's `.wasm` files in order of name, without hidden ones such as macOS leaves behind.
pub fn module_files(path: &Path) -> io::Result<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![path.into()]);
    }
    let mut files =
        fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        name.ends_with(".wasm") && !name.starts_with('.')
    });
    files.sort();
    Ok(files)
}
