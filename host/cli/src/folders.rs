//! Where Checkrein keeps its own files, and how it writes them.

use std::env;
use std::fs::Permissions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Compiled components.
pub fn cache() -> Option<PathBuf> {
    own("XDG_CACHE_HOME", ".cache")
}

/// The store.
pub fn data() -> Option<PathBuf> {
    own("XDG_DATA_HOME", ".local/share")
}

fn own(variable: &str, under_home: &str) -> Option<PathBuf> {
    let base = env::var_os(variable).map(PathBuf::from).filter(|path| path.is_absolute());
    Some(base.or_else(|| Some(env::home_dir()?.join(under_home)))?.join("checkrein"))
}

/// Writes a file whole or not at all. Without `permissions`, it is for its owner alone.
pub fn write_whole(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    permissions.map(|permissions| file.as_file().set_permissions(permissions)).transpose()?;
    file.as_file().sync_all()?;
    file.persist(path).map(drop).map_err(|error| error.error)
}
