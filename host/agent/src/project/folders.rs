//! The folders that are kept for a workspace, and how a sandbox's home leads to them.

use std::fs::Permissions;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io, thread};

use checkrein_config::CommandError;
use checkrein_model::Digest;
use checkrein_store::data_folder;
use walkdir::WalkDir;

/// Where build tools keep their downloads and products, under `HOME`. Cargo's home is given by a variable.
pub const CACHES: [&str; 10] = [
    ".bun/install/cache",
    ".cache",
    ".gradle/caches",
    ".gradle/wrapper",
    ".local/share/pnpm/store",
    ".m2/repository",
    ".npm",
    ".nuget/packages",
    ".yarn/berry/cache",
    "go/pkg",
];

/// A file that holds the workspace's path. It is written at each use.
const MARKER: &str = "workspace";

const PROJECTS: &str = "projects";

/// Where a workspace's folder is under `root`, if it has one.
pub fn place(root: &Path, workspace: &Path) -> PathBuf {
    root.join(PROJECTS).join(&Digest::of(workspace.as_os_str().as_bytes()).hex()[..16])
}

/// Makes a workspace's folder under `root`, and removes those that have been unused for `orphan_age` and whose
/// workspace is gone.
pub fn of_workspace(
    root: &Path,
    workspace: &Path,
    orphan_age: Duration,
) -> Result<PathBuf, CommandError> {
    let (all, own) = (root.join(PROJECTS), data_folder::private(&place(root, workspace))?);
    fs::write(own.join(MARKER), workspace.as_os_str().as_bytes())?;
    thread::spawn(move || {
        let folders = fs::read_dir(all).into_iter().flatten().flatten().map(|entry| entry.path());
        folders.filter(|it| is_orphan(it, orphan_age) == Some(true)).for_each(|it| _ = remove(&it));
    });
    Ok(own)
}

fn is_orphan(folder: &Path, age: Duration) -> Option<bool> {
    let marker = folder.join(MARKER);
    let workspace = fs::read(&marker).ok().filter(|path| !path.is_empty())?;
    let is_gone = !Path::new(std::ffi::OsStr::from_bytes(&workspace)).try_exists().ok()?;
    Some(is_gone && marker.metadata().ok()?.modified().ok()?.elapsed().ok()? >= age)
}

/// The marker goes last, so that the next start finishes a removal that was cut short.
fn remove(folder: &Path) -> io::Result<()> {
    // Go makes its folders read-only. No link is followed.
    for entry in WalkDir::new(folder).into_iter().flatten().filter(|it| it.file_type().is_dir()) {
        _ = fs::set_permissions(entry.path(), Permissions::from_mode(0o700));
    }
    let inside = fs::read_dir(folder)?.flatten().filter(|entry| entry.file_name() != MARKER);
    inside.map(|entry| entry.path()).try_for_each(fs::remove_dir_all)?;
    fs::remove_dir_all(folder)
}

/// Makes each of these places under `home` a link to a folder in `kept`. Call it only before the agent has run there.
///
/// Earlier agents could write to `kept`, so its folders are only one level deep, where making one follows no link.
pub fn link_into(
    home: &Path,
    kept: &Path,
    places: impl IntoIterator<Item = impl AsRef<Path>>,
) -> io::Result<()> {
    for place in places {
        let name = place.as_ref().to_string_lossy().trim_start_matches('.').replace('/', "-");
        let (link, folder) = (home.join(place), kept.join(name));
        _ = fs::create_dir(&folder);
        // A place in which the pack has put a file is left as it is.
        if fs::remove_dir(&link).is_err() && link.exists() {
            continue;
        }
        link.parent().map_or(Ok(()), fs::create_dir_all)?;
        symlink(folder, link)?;
    }
    Ok(())
}
