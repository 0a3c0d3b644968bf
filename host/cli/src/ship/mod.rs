//! Components on their way from an author to a host: reading, signing, pushing and pulling.

mod keys;
mod pull;
mod push;

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fmt, fs};

use anyhow::Context;
use checkrein_engine::Registry;
use checkrein_model::config::oci_reference;
use checkrein_runtime::{Outline, PolicyModule, Runtime, World};

pub use self::keys::{SignArgs, keygen, sign};
pub use self::pull::{PullArgs, pull};
pub use self::push::{PushArgs, push, to_registry};
use crate::exit::Fault;
use crate::project::Project;
use crate::setup::read_bounded;
use crate::{oci, whole_file};

/// A component that is whole, of a known world, and as it was signed. It has not been run.
pub struct Component {
    /// Its path, or the entry that pins it in a registry.
    pub source: String,
    pub bytes: Vec<u8>,
    pub outline: Outline,
    pub world: World,
}

impl Component {
    /// Reads a file or an `oci://` reference, or else the component of the project that is here.
    pub async fn open(given: Option<&Path>) -> Result<Self, Fault> {
        let path = given.map_or_else(|| Project::here()?.component(), |path| Ok(path.into()))?;
        if let Some(reference) = oci_reference(&path) {
            let pulled = oci::pull(reference).await.map_err(Fault::usage)?;
            return Self::of(pulled.pinned, pulled.component);
        }
        let bytes = read_bounded(&path, Runtime::MAX_COMPONENT_BYTES).map_err(|error| {
            Fault::usage(format!(
                "{} cannot be read: {error}. Give the path of a `.wasm` file.",
                path.display()
            ))
        })?;
        Self::of(near(&path).display().to_string(), bytes)
    }

    pub fn of(source: String, bytes: Vec<u8>) -> Result<Self, Fault> {
        let read = Outline::read(&bytes).and_then(|outline| Ok((outline.world()?, outline)));
        let (world, outline) = read.map_err(|error| refusal(&source, error))?;
        Ok(Self { source, bytes, outline, world })
    }

    /// Compiles it as a module of policies, and returns `registry` with it on trial.
    pub async fn try_in(
        &self,
        registry: &Registry,
    ) -> Result<(Arc<PolicyModule>, Registry), Fault> {
        let module =
            registry.compile(&self.bytes).await.map_err(|error| refusal(&self.source, error))?;
        let registry =
            registry.trying(&module).await.map_err(|error| refusal(&self.source, error))?;
        Ok((module, registry))
    }
}

/// The fault of a component that no host would load.
pub fn refusal(source: &str, cause: impl fmt::Display) -> Fault {
    Fault::usage(format!("{source} cannot be loaded: {cause}."))
}

/// A path as seen from the current folder, if it is under that.
pub fn near(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).into()
}

/// Writes a file whole or not at all, since a server may be watching it. A link is followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), Fault> {
    let write = || {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let kept = fs::metadata(&real).map(|old| old.permissions());
        whole_file::write(&real, bytes, Some(kept.unwrap_or(fs::Permissions::from_mode(0o644))))
    };
    Ok(write().with_context(|| format!("cannot write {}", path.display()))?)
}

/// A number of bytes, for people.
pub fn size(bytes: usize) -> String {
    match bytes {
        ..1_000_000 => format!("{} KB", bytes.div_ceil(1000)),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}
