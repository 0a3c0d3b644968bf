//! The missions of a data folder. Each has a folder, which its run keeps locked.
//!
//! A record is encrypted, since it holds the task and the tests' output as they were before any masking.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::{fs, io};

use checkrein_config::{CommandError, StoreSettings};
use checkrein_store::{DataKey, data_folder};

use crate::Mission;
use crate::sealed_record::{self, ReadError};

const RECORD: &str = "record";

/// The missions of one data folder.
pub struct MissionStore {
    folder: PathBuf,
    key: DataKey,
}

/// One mission's record, locked for the run that works on it. The lock ends with the process.
pub struct MissionFile {
    folder: PathBuf,
    key: DataKey,
    lock: File,
}

impl MissionStore {
    /// Opens the missions of the given data folder, or else of the default one.
    pub fn open(given: Option<PathBuf>, store: &StoreSettings) -> Result<Self, CommandError> {
        let folder = data_folder::folder(given)?;
        Ok(Self { key: data_folder::key(&folder, store)?, folder: folder.join("missions") })
    }

    /// The missions that can be read, newest first.
    pub fn all(&self) -> Vec<Mission> {
        let unread = |fault: CommandError| tracing::warn!("{}", fault.cause());
        let mut missions: Vec<_> =
            self.ids().filter_map(|id| self.read(&id).map_err(unread).ok()).collect();
        missions.sort_by_key(|mission| std::cmp::Reverse(mission.started));
        missions
    }

    /// The mission whose id begins with `start`.
    pub fn find(&self, start: &str) -> Result<Mission, CommandError> {
        match self.ids().filter(|id| id.starts_with(start)).collect::<Vec<_>>().as_slice() {
            [id] => self.read(id),
            [] => Err(CommandError::usage(format!(
                "there is no mission {start:?}. `checkrein missions` lists them."
            ))),
            _ => Err(CommandError::usage(format!(
                "several missions begin with {start:?}. Give more of the id."
            ))),
        }
    }

    /// An unfinished mission of this workspace, by the start of its id or as the `last`.
    pub(crate) fn resume(
        &self,
        start: &str,
        workspace: &Path,
    ) -> Result<(Mission, MissionFile), CommandError> {
        let is_open = |mission: &Mission| mission.workspace == workspace && !mission.is_complete();
        let none = || {
            CommandError::usage(
                "this folder has no unfinished mission. `checkrein missions` lists them all.",
            )
        };
        let found = match start {
            "last" => self.all().into_iter().find(is_open).ok_or_else(none)?,
            _ => self.find(start)?,
        };
        // It is read again, since its last run may have ended only just now.
        let (mission_file, mission) = (self.claim(&found.id)?, self.read(&found.id)?);
        match () {
            () if is_open(&mission) => Ok((mission, mission_file)),
            () if mission.is_complete() => {
                Err(CommandError::usage("that mission is complete. Start a new one."))
            }
            () => Err(CommandError::usage(format!(
                "that mission works in {}. Give that with --dir.",
                mission.workspace.display()
            ))),
        }
    }

    pub(crate) fn claim(&self, id: &str) -> Result<MissionFile, CommandError> {
        let folder = data_folder::private(&self.folder.join(id))?;
        let lock = File::open(&folder)?;
        lock.try_lock().map_err(|error| match error {
            fs::TryLockError::WouldBlock => {
                CommandError::usage("that mission is running. End that run first.")
            }
            fs::TryLockError::Error(error) => error.into(),
        })?;
        Ok(MissionFile { folder, key: self.key.clone(), lock })
    }

    /// Whether a run holds this mission now.
    pub fn is_running(&self, id: &str) -> bool {
        File::open(self.folder.join(id)).is_ok_and(|folder| folder.try_lock_shared().is_err())
    }

    fn ids(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let kept = entries.filter(|entry| entry.path().join(RECORD).exists());
        kept.filter_map(|entry| entry.file_name().into_string().ok())
    }

    fn read(&self, id: &str) -> Result<Mission, CommandError> {
        let unread = |why| CommandError::usage(format!("the mission {id} cannot be read: {why}."));
        let path = self.folder.join(id).join(RECORD);
        sealed_record::read(&path, &self.key).map_err(|error| match error {
            ReadError::Io(error) => CommandError::from(error),
            ReadError::LaterFormat => unread("a later release wrote it. Upgrade Checkrein"),
            ReadError::Damaged => unread("it is damaged, or was written with another data key. Give the configuration that it ran with"),
        })
    }
}

impl MissionFile {
    /// Replaces the record as a whole, so that it survives a crash.
    pub(crate) fn save(&self, mission: &Mission) -> io::Result<()> {
        sealed_record::write(&self.folder.join(RECORD), &self.key, mission)?;
        self.lock.sync_all()
    }
}

impl Drop for MissionFile {
    fn drop(&mut self) {
        // This removes only an empty folder, which is that of a mission that was never saved.
        _ = fs::remove_dir(&self.folder);
    }
}
