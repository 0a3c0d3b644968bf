//! Where Checkrein keeps its own files.

use std::env;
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

/// The configuration that is read when a command names none. It may not exist.
pub fn config_file() -> Option<PathBuf> {
    Some(own("XDG_CONFIG_HOME", ".config")?.join("config.yaml"))
}

/// The user whose sessions this process opens when no server does.
pub fn local_user() -> String {
    ["USER", "LOGNAME"].into_iter().find_map(|name| env::var(name).ok()).unwrap_or("local".into())
}

/// The folder of [`config_file`], which no agent may write to. It is made if it would lie in `workspace`, since only
/// what exists can be kept read-only.
pub fn config_to_protect(workspace: &Path) -> Option<PathBuf> {
    let folder = own("XDG_CONFIG_HOME", ".config")?;
    if folder.ancestors().find_map(|it| it.canonicalize().ok())?.starts_with(workspace) {
        _ = std::fs::create_dir_all(&folder);
    }
    Some(folder)
}
