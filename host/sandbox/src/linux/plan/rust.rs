//! Rust keeps its toolchains and downloads under home, away from the programs on `PATH`.

use std::ffi::OsString;
use std::fs::File;
use std::io::Write;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::{fs, io};

use rustix::fs::{AtFlags, Mode, OFlags, mkdirat, openat, symlinkat, unlinkat};
use rustix::io::Errno;

use super::view::{Access, View};
use crate::Host;

/// Cargo's download folders. It only reads these, and unpacks from them into the run's own home.
const DOWNLOADS: [(&str, &str); 3] = [("registry", "index"), ("registry", "cache"), ("git", "db")];

/// Lets `cargo` work, offline unless it is `online`, and gives the variables that it needs. Its home is made in `parent`.
pub(super) fn provide(
    view: &mut View,
    host: &Host,
    parent: &Path,
    workspace: &Path,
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
    // Offline, some of its folders are links to the host's. So the two kinds of run cannot share one home.
    let name = if online { ".cargo-online" } else { ".cargo" };
    env.push(("CARGO_HOME".into(), parent.join(name).into()));
    if let Some(cargo) = cargo {
        let ours = subfolder(&File::open(parent)?.into(), name)?;
        share_downloads(view, &cargo, &ours, online)?;
        if let Some(crates) = Some(cargo.join("registry/cache")).filter(|it| online && it.is_dir())
        {
            view.show(&crates);
            super::cargo_seed::seed(
                workspace,
                &cargo.join("registry"),
                &subfolder(&ours, "registry")?,
            )?;
        }
    }
    Ok(env)
}

fn share_downloads(view: &mut View, theirs: &Path, ours: &OwnedFd, online: bool) -> io::Result<()> {
    // Online, the host's folders are not linked whole, since Cargo must be able to add to them.
    for (folder, name) in DOWNLOADS {
        let (source, inside) = (theirs.join(folder).join(name), subfolder(ours, folder)?);
        if !online && source.is_dir() {
            view.show(&source);
            // An earlier run may have left the link, or a folder of its own downloads.
            _ = symlinkat(&source, &inside, name);
        }
    }
    _ = unlinkat(ours, "config.toml", AtFlags::empty());
    let Ok(config) = fs::read_to_string(theirs.join("config.toml")) else { return Ok(()) };
    match new_file(ours, "config.toml") {
        // Another run of the project has just made it.
        Err(Errno::EXIST) => Ok(()),
        file => file?.write_all(mirrors(&config).as_bytes()),
    }
}

/// Makes a private file. It fails if the name is taken, so a link there is never followed.
pub(super) fn new_file(parent: &OwnedFd, name: &str) -> Result<File, Errno> {
    let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
    openat(parent, name, flags, Mode::RUSR | Mode::WUSR).map(File::from)
}

/// Opens a folder, and makes it if need be. Earlier runs could write here, so a link in its place is removed, and never followed.
pub(super) fn subfolder(parent: &OwnedFd, name: &str) -> io::Result<OwnedFd> {
    _ = unlinkat(parent, name, AtFlags::empty());
    _ = mkdirat(parent, name, Mode::RWXU);
    Ok(openat(
        parent,
        name,
        OFlags::PATH | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )?)
}

/// The lines of Cargo's configuration that name registries, by which its downloads are filed.
///
/// Every other line may hold a secret, and so may a URL with a user or a query.
fn mirrors(config: &str) -> String {
    let mut wanted = false;
    let mut kept = String::new();
    for line in config.lines().map(|line| line.split('#').next().unwrap_or(line).trim()) {
        let header = line.starts_with('[');
        let is_plain = !line.contains(['@', '?']);
        if header {
            wanted = is_plain && (line.starts_with("[source.") || line.starts_with("[registries."));
        }
        let key = line.split_once('=').map(|(key, _)| key.trim());
        let address = matches!(key, Some("replace-with" | "registry" | "index"));
        if wanted && (header || address) && is_plain {
            kept.extend([line, "\n"]);
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_table_that_is_left_out_takes_its_keys_along() {
        let kept = "[source.crates-io]\nreplace-with = \"v\"\n";
        let pinned = "[source.\"git+https://a.example/r?rev=1\"]\nreplace-with = \"v\"\n";
        assert_eq!(mirrors(&format!("{kept}{pinned}")), kept);
    }
}
