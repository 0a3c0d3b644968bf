//! Temporary folders that no other user can enter.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

/// A new folder in `parent` that only its owner can enter.
pub(crate) fn private_folder(prefix: &str, parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix(prefix).permissions(private()).tempdir_in(parent)
}

pub(crate) fn private() -> Permissions {
    Permissions::from_mode(0o700)
}
