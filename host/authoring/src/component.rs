//! A component that an author has built or pulled.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use checkrein_config::{CommandError, oci_reference, read_bounded};
use checkrein_engine::Registry;
use checkrein_runtime::{Outline, PolicyModule, Runtime, World};

/// A component that is well formed, of a known world, and unchanged since it was signed, if it was. It
/// has not been run.
pub struct Component {
    /// Its path, or the entry that pins it in a registry.
    pub source: String,
    /// The whole file.
    pub bytes: Vec<u8>,
    /// Its imports, exports and signer.
    pub outline: Outline,
    /// Whether it holds policies or an adapter.
    pub world: World,
}

impl Component {
    /// Reads a file or an `oci://` reference.
    pub async fn open(path: &Path) -> Result<Self, CommandError> {
        if let Some(reference) = oci_reference(path) {
            let pulled = checkrein_oci::pull(reference).await.map_err(CommandError::usage)?;
            return Self::of(pulled.pinned, pulled.component);
        }
        let bytes = read_bounded(path, Runtime::MAX_COMPONENT_BYTES).map_err(|error| {
            CommandError::usage(format!(
                "{} cannot be read: {error}. Give the path of a `.wasm` file.",
                path.display()
            ))
        })?;
        Self::of(relative_to_cwd(path).display().to_string(), bytes)
    }

    /// Checks bytes that came from `source`.
    pub fn of(source: String, bytes: Vec<u8>) -> Result<Self, CommandError> {
        let read = Outline::read(&bytes).and_then(|outline| Ok((outline.world()?, outline)));
        let (world, outline) = read.map_err(|error| load_error(&source, error))?;
        Ok(Self { source, bytes, outline, world })
    }

    /// Compiles it as a module of policies, and also returns `registry` with the module in the place of
    /// any other version of it.
    pub async fn try_in(
        &self,
        registry: &Registry,
    ) -> Result<(Arc<PolicyModule>, Registry), CommandError> {
        let module =
            registry.compile(&self.bytes).await.map_err(|error| load_error(&self.source, error))?;
        let registry = registry
            .with_candidate(&module)
            .await
            .map_err(|error| load_error(&self.source, error))?;
        Ok((module, registry))
    }
}

/// The error for a component that no host would load.
pub fn load_error(source: &str, cause: impl fmt::Display) -> CommandError {
    CommandError::usage(format!("{source} cannot be loaded: {cause}."))
}

/// A path as seen from the current folder, if it is under that.
pub fn relative_to_cwd(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    path.strip_prefix(here).unwrap_or(path).into()
}
