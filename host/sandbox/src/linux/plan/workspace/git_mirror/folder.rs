//! One side of a mirror. No link leads out of it, since the agent can write anything into its own.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use cap_std::fs::{Dir, Metadata, MetadataExt, OpenOptions, OpenOptionsExt};

use super::entries::{Filter, export_of};

const MAX_ENTRIES: usize = 100_000;
const MAX_FILE_BYTES: u64 = 1 << 30;
const MAX_FILTERED_BYTES: u64 = 16 << 20;
/// Git can replace a file this small twice within one tick of the file system's clock.
const SMALL_BYTES: u64 = 100;

/// What tells one state of an entry from the next.
#[derive(Clone, PartialEq)]
pub(super) enum Version {
    Folder,
    File { inode: u64, size: u64, modified: (i64, i64), small: Vec<u8> },
}

pub(super) type Listing = BTreeMap<PathBuf, Version>;

pub(super) struct Folder(pub Dir);

impl Folder {
    pub fn open(path: &Path) -> io::Result<Self> {
        Dir::open_ambient_dir(path, cap_std::ambient_authority()).map(Self)
    }

    /// Every entry that has a rule. It fails if one cannot be read, which would look like its removal.
    pub fn list(&self, left_out: &BTreeSet<PathBuf>) -> io::Result<Listing> {
        let (mut all, mut folders) = (Listing::new(), vec![PathBuf::new()]);
        while let Some(folder) = folders.pop() {
            let Some(entries) = if_found(self.0.read_dir(Path::new(".").join(&folder)))? else {
                continue;
            };
            for entry in entries {
                let entry = entry?;
                let (path, is_folder) =
                    (folder.join(entry.file_name()), entry.file_type()?.is_dir());
                if !left_out.contains(&path)
                    && export_of(&path, is_folder).is_some()
                    && let Some(version) = self.version(&path)?
                {
                    folders.extend(is_folder.then(|| path.clone()));
                    all.insert(path, version);
                }
                if all.len() > MAX_ENTRIES {
                    return Err(io::Error::other(format!(
                        "it has more than {MAX_ENTRIES} new files"
                    )));
                }
            }
        }
        Ok(all)
    }

    /// None if it is missing, or is neither a file nor a folder.
    pub fn version(&self, path: &Path) -> io::Result<Option<Version>> {
        let Some(metadata) = if_found(self.0.symlink_metadata(path))? else { return Ok(None) };
        let mut small = Vec::new();
        if !metadata.is_file() {
            return Ok(metadata.is_dir().then_some(Version::Folder));
        }
        if metadata.len() <= SMALL_BYTES {
            let Some((file, _)) = if_found(self.open_file(path))? else { return Ok(None) };
            file.take(SMALL_BYTES).read_to_end(&mut small)?;
        }
        let modified = (metadata.mtime(), metadata.mtime_nsec());
        Ok(Some(Version::File { inode: metadata.ino(), size: metadata.len(), modified, small }))
    }

    /// The file, if it still is that version.
    pub fn open_version(&self, path: &Path, version: &Option<Version>) -> Option<std::fs::File> {
        let (file, metadata) = self.open_file(path).ok()?;
        matches!(version, Some(Version::File { inode, .. }) if *inode == metadata.ino())
            .then_some(file)
    }

    pub fn read_text(&self, path: &Path) -> io::Result<String> {
        text_of(self.open_file(path)?.0)
    }

    /// Copies a file to `name` in `target`. It keeps its time, by which git knows whether to trust an index.
    pub fn copy(
        &self,
        path: &Path,
        filter: Option<Filter>,
        target: &Self,
        name: &Path,
    ) -> io::Result<()> {
        let (source, metadata) = self.open_file(path)?;
        if metadata.len() > MAX_FILE_BYTES {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if_found(target.0.remove_file(name))?;
        let mut options = OpenOptions::new();
        options.write(true).create_new(true).mode(metadata.mode() & 0o777 | 0o400);
        let mut copy = target.0.open_with(name, &options)?.into_std();
        match filter {
            Some(filter) => {
                let refused = || io::Error::other("git could take a program or a setting from it");
                copy.write_all(filter(&text_of(source)?).ok_or_else(refused)?.as_bytes())?;
            }
            None => drop(io::copy(&mut source.take(MAX_FILE_BYTES), &mut copy)?),
        }
        copy.set_modified(metadata.modified()?.into_std())
    }

    pub fn is_locked(&self, path: &Path) -> bool {
        self.0.symlink_metadata(path.with_added_extension("lock")).is_ok()
    }

    /// Renames `new` to `path`, or removes `path`, under git's own lock. It fails if `path` is no longer `seen`.
    pub fn replace(
        &self,
        path: &Path,
        seen: Option<&Version>,
        new: Option<&Path>,
    ) -> io::Result<()> {
        let lock = path.with_added_extension("lock");
        self.0.open_with(&lock, OpenOptions::new().write(true).create_new(true))?;
        let replaced = self.version(path).and_then(|now| match new {
            _ if now.as_ref() != seen => Err(io::ErrorKind::ResourceBusy.into()),
            Some(new) => self.0.rename(new, &self.0, path),
            None => self.0.remove_file(path),
        });
        replaced.and(self.0.remove_file(lock))
    }

    /// It neither follows a link nor waits on a pipe.
    fn open_file(&self, path: &Path) -> io::Result<(std::fs::File, Metadata)> {
        let mut options = OpenOptions::new();
        let file = self.0.open_with(
            path,
            options.read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK),
        )?;
        match file.metadata()? {
            metadata if metadata.is_file() => Ok((file.into_std(), metadata)),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

fn text_of(file: std::fs::File) -> io::Result<String> {
    let mut bytes = Vec::new();
    match file.take(MAX_FILTERED_BYTES + 1).read_to_end(&mut bytes)? as u64 > MAX_FILTERED_BYTES {
        true => Err(io::ErrorKind::FileTooLarge.into()),
        false => Ok(String::from_utf8_lossy(&bytes).into()),
    }
}

fn if_found<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        result => result.map(Some),
    }
}
