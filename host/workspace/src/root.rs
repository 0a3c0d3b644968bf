//! The workspace's files, reached without following any link. An agent may swap a folder for one at any moment.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags, openat};

use crate::state::split;

pub struct Root {
    pub path: PathBuf,
    folder: OwnedFd,
}

impl Root {
    pub fn open(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.into(), folder: File::open(path)?.into() })
    }

    pub fn folder(&self, key: &[u8]) -> io::Result<OwnedFd> {
        let mut names = key.split(|byte| *byte == b'/').filter(|name| !name.is_empty());
        names.try_fold(subfolder(&self.folder, b".")?, |parent, name| subfolder(&parent, name))
    }

    pub fn read(&self, key: &[u8], limit: u64) -> io::Result<Vec<u8>> {
        let (folder, name) = split(key);
        read(&self.folder(folder)?, name, 0, limit)
    }
}

pub fn subfolder(parent: &OwnedFd, name: &[u8]) -> io::Result<OwnedFd> {
    Ok(openat(
        parent,
        name,
        OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
        Mode::empty(),
    )?)
}

/// A file's bytes, of which `expected` are. It fails if there are more than `limit`, and does not wait on a pipe.
pub fn read(folder: &OwnedFd, name: &[u8], expected: u64, limit: u64) -> io::Result<Vec<u8>> {
    let file = openat(
        folder,
        name,
        OFlags::RDONLY | OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC,
        Mode::empty(),
    )?;
    let mut bytes = Vec::with_capacity(expected.min(limit) as usize + 1);
    match File::from(file).take(limit.saturating_add(1)).read_to_end(&mut bytes)? as u64 > limit {
        true => Err(io::ErrorKind::FileTooLarge.into()),
        false => Ok(bytes),
    }
}
