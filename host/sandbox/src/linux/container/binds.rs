//! Puts a plan's mounts in the one form that every engine treats alike: binds.

use std::collections::BTreeMap;
use std::fs::File;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::linux::plan::{Mount, Mounts, Plan};

/// A file or folder of the host, shown inside.
#[derive(Clone)]
pub(super) struct Bind {
    pub source: PathBuf,
    pub writable: bool,
    /// Whether it is left out while its source is missing.
    pub is_optional: bool,
}

/// Keyed by the path inside.
pub(super) type Binds = BTreeMap<PathBuf, Bind>;

/// An empty folder is a real one, and not a tmpfs, which Podman would fill with what it covers.
/// So the links and the mount points inside it are made here, before it is read-only.
pub(super) fn binds(plan: &Plan, mounts: &Mounts) -> io::Result<Binds> {
    let mut binds = Binds::new();
    for (path, mount) in mounts {
        let stand_in = stand_in(plan, mounts, &binds, path);
        if let Some(folder) = stand_in.as_deref().and_then(Path::parent) {
            fs::create_dir_all(folder)?;
        }
        let (source, writable) = match mount {
            Mount::Read(source) | Mount::ReadIfThere(source) => (source.clone(), false),
            Mount::Write(source) => (source.clone(), true),
            Mount::Pin => (path.clone(), true),
            Mount::Empty => {
                let folder = plan.folder.root.join(format!("empty-{}", binds.len()));
                fs::create_dir(&folder)?;
                (folder, false)
            }
            // The engine makes these.
            Mount::Proc | Mount::Dev => continue,
            // A link can be made only in a folder of the run's own. Elsewhere it would have to be
            // written into the image.
            Mount::Link(text) => {
                stand_in.map_or(Ok(()), |link| symlink(text, link))?;
                continue;
            }
        };
        match stand_in {
            Some(point) if source.is_dir() => fs::create_dir_all(point)?,
            Some(point) => drop(File::options().create(true).append(true).open(point)?),
            None => {}
        }
        binds.insert(
            path.clone(),
            Bind { source, writable, is_optional: matches!(mount, Mount::ReadIfThere(_)) },
        );
    }
    Ok(binds)
}

/// Where `path` is on the host, if it lies in a folder that was made for the run.
fn stand_in(plan: &Plan, mounts: &Mounts, binds: &Binds, path: &Path) -> Option<PathBuf> {
    let (above, bind) = path.ancestors().skip(1).find_map(|it| binds.get_key_value(it))?;
    let is_ours = matches!(mounts.get(above), Some(Mount::Empty))
        || bind.source.starts_with(&plan.folder.root);
    Some(bind.source.join(path.strip_prefix(above).ok()?)).filter(|_| is_ours)
}
