//! Writing a file whole or not at all.

use std::fs::Permissions;
use std::io::{self, Write};
use std::path::Path;

/// Without `permissions`, the file is for its owner alone.
pub fn write(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    permissions.map(|permissions| file.as_file().set_permissions(permissions)).transpose()?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
