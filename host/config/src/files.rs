//! Reading a file up to a limit, and writing one whole or not at all.

use std::fs::{File, Permissions};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use anyhow::Context;

use crate::{CommandError, Document, Mistake, Mistakes};

/// Reads one byte past the limit, so that the caller can tell that it was passed.
pub fn read_bounded(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads and parses a YAML file.
pub fn read_document(path: &Path) -> Result<Arc<Document>, Mistakes> {
    let bytes = read_bounded(path, Document::MAX_BYTES).map_err(|error| Mistake {
        file: path.into(),
        line: None,
        message: format!("the file cannot be read: {error}. Check its path."),
    })?;
    Ok(Document::parse(path, &bytes)?)
}

/// Reads a file of settings. An empty one is refused, since it is likely a failed copy or a half-saved edit.
pub fn read_settings(path: &Path) -> Result<Arc<Document>, Mistakes> {
    let document = read_document(path)?;
    if document.value().is_null() {
        let message = "the file is empty. Write the settings in it, or leave it out.".into();
        return Err(Mistake { file: path.into(), line: None, message }.into());
    }
    Ok(document)
}

/// Writes a file whole or not at all. Without `permissions`, the file is for its owner alone.
pub fn write_atomically(
    path: &Path,
    bytes: &[u8],
    permissions: Option<Permissions>,
) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    permissions.map(|permissions| file.as_file().set_permissions(permissions)).transpose()?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}

/// Writes a file whole or not at all, since a server may be watching it. A link is followed.
pub fn replace_file(path: &Path, bytes: &[u8]) -> Result<(), CommandError> {
    let write = || {
        let real = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let kept = fs::metadata(&real).map(|old| old.permissions());
        write_atomically(&real, bytes, Some(kept.unwrap_or(Permissions::from_mode(0o644))))
    };
    Ok(write().with_context(|| format!("cannot write {}", path.display()))?)
}
