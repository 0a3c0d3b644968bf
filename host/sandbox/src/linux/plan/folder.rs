//! The private folder of one run.

use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::Host;
use crate::private_folder::{private, private_folder};

/// The longest path of a parent folder. It leaves room in a socket address, of 108 bytes, for the
/// gateway's socket and for the agent's.
const LONGEST_PARENT: usize = 48;

const PREFIX: &str = "checkrein-";
const LOCK: &str = "run.lock";

/// The XDG variables, and their folders under `HOME`.
pub(super) const XDG: [(&str, &str); 5] = [
    ("XDG_CACHE_HOME", ".cache"),
    ("XDG_CONFIG_HOME", ".config"),
    ("XDG_DATA_HOME", ".local/share"),
    ("XDG_RUNTIME_DIR", ".run"),
    ("XDG_STATE_HOME", ".local/state"),
];

/// Removed, with all that it holds, when dropped.
pub(crate) struct RunFolder {
    pub root: PathBuf,
    pub home: PathBuf,
    pub tmp: PathBuf,
    /// What is shown in the place of hidden files.
    pub stand_ins: PathBuf,
    /// An empty folder, on which a helper can build the sandbox's file system.
    pub new_root: PathBuf,
    pub socket: PathBuf,
    pub proxy_socket: PathBuf,
    /// It lies in `tmp`, so that it needs no mount of its own.
    pub inbound_socket: PathBuf,
    /// Locked for as long as the run lives, however it ends.
    _lock: File,
}

impl RunFolder {
    pub fn create(host: &Host, workspace: &Path) -> io::Result<Self> {
        let usual = ["/tmp", "/var/tmp"].iter().filter_map(|it| fs::canonicalize(it).ok());
        let mut parents: Vec<_> = host.folder("TMPDIR").into_iter().chain(usual).collect();
        parents.retain(|parent| parent.as_os_str().len() <= LONGEST_PARENT);
        parents.sort_by_key(|parent| parent.starts_with(workspace));
        parents.iter().for_each(|parent| remove_abandoned(parent));
        let mut made = Err(io::ErrorKind::NotFound.into());
        for parent in parents {
            made = made.or_else(|_| private_folder(PREFIX, &parent));
        }
        let root = made?.keep();
        // It is locked before it has its name, or another start could take the folder for abandoned.
        let lock = tempfile::NamedTempFile::new_in(&root)?;
        lock.as_file().lock()?;
        let folder = Self {
            _lock: lock.persist(root.join(LOCK))?,
            home: root.join("home"),
            tmp: root.join("tmp"),
            stand_ins: root.join("stand-ins"),
            new_root: root.join("root"),
            socket: root.join("gateway.sock"),
            proxy_socket: root.join("proxy.sock"),
            inbound_socket: root.join("tmp/.inbound.sock"),
            root,
        };
        for path in XDG.map(|(_, name)| folder.home.join(name)).iter().chain([
            &folder.tmp,
            &folder.stand_ins,
            &folder.new_root,
        ]) {
            fs::create_dir_all(path)?;
            fs::set_permissions(path, private())?;
        }
        Ok(folder)
    }
}

impl Drop for RunFolder {
    fn drop(&mut self) {
        remove(&self.root);
    }
}

fn remove(root: &Path) {
    if fs::remove_dir_all(root).is_err() {
        restore_permissions(root);
        let _ = fs::remove_dir_all(root);
    }
}

/// Removes the folders of this user's runs that were killed.
fn remove_abandoned(parent: &Path) {
    let is_own = |it: fs::Metadata| it.is_dir() && it.uid() == rustix::process::geteuid().as_raw();
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let (root, lock) = (entry.path(), entry.path().join(LOCK));
        if entry.file_name().as_encoded_bytes().starts_with(PREFIX.as_bytes())
            && entry.metadata().is_ok_and(is_own)
            && lock.is_file()
            && File::open(lock).is_ok_and(|it| it.try_lock().is_ok())
        {
            remove(&root);
        }
    }
}

/// Restores the owner's permissions on every folder under `root`. Links are not followed.
fn restore_permissions(root: &Path) {
    let mut folders = vec![root.to_owned()];
    while let Some(folder) = folders.pop() {
        let _ = fs::set_permissions(&folder, private());
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let inner = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders.extend(inner.map(|entry| entry.path()));
    }
}
