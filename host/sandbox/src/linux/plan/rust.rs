//! Rust keeps its toolchains and downloads under home, away from the programs on `PATH`.

use std::ffi::OsString;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::{fs, io};

use super::view::{Access, View};
use crate::Host;

/// Cargo's download folders. It only reads these, and unpacks from them into the run's own home.
const DOWNLOADS: [&str; 3] = ["registry/index", "registry/cache", "git/db"];

/// Lets `cargo` work, offline unless it is `online`, and gives the variables that it needs.
pub(super) fn provide(
    view: &mut View,
    host: &Host,
    home: &Path,
    online: bool,
) -> io::Result<Vec<(OsString, OsString)>> {
    let mut env = Vec::new();
    let cargo = host.folder_or("CARGO_HOME", ".cargo");
    for name in ["credentials", "credentials.toml"] {
        if let Some(file) = cargo.as_ref().and_then(|it| it.join(name).canonicalize().ok()) {
            view.set(file, Access::Hidden);
        }
    }
    if host.programs(Path::new("cargo")).next().is_none() {
        return Ok(env);
    }
    env.extend((!online).then(|| ("CARGO_NET_OFFLINE".into(), "true".into())));
    if let Some(rustup) = host.folder_or("RUSTUP_HOME", ".rustup") {
        view.show(&rustup);
        env.push(("RUSTUP_HOME".into(), rustup.into()));
    }
    if let Some(cargo) = cargo {
        share_downloads(view, &cargo, &home.join(".cargo"), online)?;
    }
    Ok(env)
}

fn share_downloads(view: &mut View, theirs: &Path, ours: &Path, online: bool) -> io::Result<()> {
    for folder in ["registry", "git"] {
        fs::create_dir_all(ours.join(folder))?;
    }
    // Online, the host's downloads are not shared, since Cargo must be able to add to these folders.
    for name in DOWNLOADS.iter().filter(|name| !online && theirs.join(name).is_dir()) {
        view.show(&theirs.join(name));
        symlink(theirs.join(name), ours.join(name))?;
    }
    match fs::read_to_string(theirs.join("config.toml")) {
        Ok(config) => fs::write(ours.join("config.toml"), mirrors(&config)),
        Err(_) => Ok(()),
    }
}

/// The lines of Cargo's configuration that name registries, by which its downloads are filed.
///
/// Every other line may hold a secret, and so may a URL with a user or a query.
fn mirrors(config: &str) -> String {
    let mut wanted = false;
    let mut kept = String::new();
    for line in config.lines().map(|line| line.split('#').next().unwrap_or(line).trim()) {
        let header = line.starts_with('[');
        if header {
            wanted = line.starts_with("[source.") || line.starts_with("[registries.");
        }
        let key = line.split_once('=').map(|(key, _)| key.trim());
        let address = matches!(key, Some("replace-with" | "registry" | "index"));
        if wanted && (header || address) && !line.contains(['@', '?']) {
            kept.extend([line, "\n"]);
        }
    }
    kept
}
