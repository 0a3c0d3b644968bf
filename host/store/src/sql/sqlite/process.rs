//! Telling a dead process from a slow one. Each keeps a file locked, and the kernel unlocks it.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::OnceLock;

use checkrein_model::random_hex;

use crate::{Result, StoreError};

pub struct Process {
    id: String,
    /// None for a database that no other process sees.
    folder: Option<PathBuf>,
    lock: OnceLock<File>,
}

impl Process {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { id: random_hex::<16>(), folder, lock: OnceLock::new() }
    }

    /// Locks this process's file, unless that is done already, and returns its id.
    pub fn register(&self) -> Result<&str> {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.lock.get().is_none()) {
            let locked = fs::create_dir_all(folder)
                .and_then(|()| File::create(folder.join(&self.id)))
                .and_then(|file| file.lock().map(|()| file));
            let failed = |error| StoreError::Database(format!("{}: {error}", folder.display()));
            _ = self.lock.set(locked.map_err(failed)?);
        }
        Ok(&self.id)
    }

    pub fn has_died(&self, other: &str) -> bool {
        let folder = self.folder.as_ref().filter(|_| other != self.id);
        folder.map(|folder| folder.join(other)).is_some_and(|path| match File::open(&path) {
            Ok(file) => file.try_lock().is_ok() && fs::remove_file(path).is_ok(),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.lock.get().is_some()) {
            // A file that is left is empty, and harms nothing.
            _ = fs::remove_file(folder.join(&self.id));
        }
    }
}
