//! The component that a command works on.

use std::path::{Path, PathBuf};

use checkrein_authoring::{Component, ComponentSources};
use checkrein_config::CommandError;

use crate::terminal::note;

/// The file or `oci://` reference that is given, or else the component of the project that is here.
pub async fn open(given: Option<&Path>) -> Result<Component, CommandError> {
    match given {
        Some(path) => Component::open(path).await,
        None => Component::open(&built(&ComponentSources::here()?)?).await,
    }
}

/// The path of a project's component, which is built first if a source is newer.
pub fn built(project: &ComponentSources) -> Result<PathBuf, CommandError> {
    if project.is_up_to_date() {
        return Ok(project.output());
    }
    note(&format!("Building {}.wasm", project.name));
    project.build(false)
}

/// A number of bytes, for people.
pub fn size(bytes: usize) -> String {
    match bytes {
        ..1_000_000 => format!("{} KB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
