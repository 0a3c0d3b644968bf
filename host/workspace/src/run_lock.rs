//! A file for each run, from which a later one learns what a run that was killed may have changed.
//!
//! The run keeps it locked. It holds the session's id, and its time is the last moment at which the agent was known to
//! be at work, or the epoch if all that the agent did has been recorded.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use checkrein_model::random_hex;

const FOLDER: &str = "runs";

/// One run's file. Dropping it leaves the file, as a kill would.
pub struct RunLock {
    path: PathBuf,
    file: File,
}

impl RunLock {
    /// How often a run must say that its agent is still at work.
    pub const INTERVAL: Duration = Duration::from_millis(500);

    pub(crate) fn create(folder: &Path) -> io::Result<Self> {
        fs::create_dir_all(folder.join(FOLDER))?;
        // It is locked before it has its name, or another start could take it for a killed run's.
        let (file, path) =
            (tempfile::NamedTempFile::new_in(folder)?, folder.join(FOLDER).join(random_hex::<8>()));
        file.as_file().lock()?;
        let lock = Self { file: file.persist(&path)?, path };
        lock.set_idle().map(|()| lock)
    }

    /// The files of runs that have gone, and the sessions of those that have not.
    pub(crate) fn survey(folder: &Path) -> (Vec<Self>, Vec<String>) {
        let (mut dead, mut live) = (Vec::new(), Vec::new());
        for path in
            fs::read_dir(folder.join(FOLDER)).into_iter().flatten().flatten().map(|it| it.path())
        {
            let Ok(lock) = File::open(&path).map(|file| Self { file, path }) else { continue };
            if lock.file.try_lock().is_ok() { dead.push(lock) } else { live.push(lock.session()) }
        }
        (dead, live)
    }

    /// Notes that this session's agent is at work now.
    pub fn set_at_work(&self, session: &str) -> io::Result<()> {
        self.file.write_all_at(session.as_bytes(), 0)?;
        self.file.set_modified(SystemTime::now())
    }

    /// Notes that all that the agent has done is recorded.
    pub fn set_idle(&self) -> io::Result<()> {
        self.file.set_modified(SystemTime::UNIX_EPOCH)
    }

    /// Removes the file, once the run has nothing left to record.
    pub fn remove(&self) {
        _ = fs::remove_file(&self.path);
    }

    pub(crate) fn session(&self) -> String {
        fs::read_to_string(&self.path).unwrap_or_default()
    }

    /// The last moment at which its agent can have changed something that is not recorded, in nanoseconds.
    pub(crate) fn at_work_until(&self) -> Option<i128> {
        let at = self
            .file
            .metadata()
            .ok()?
            .modified()
            .ok()?
            .duration_since(SystemTime::UNIX_EPOCH)
            .ok()?;
        (!at.is_zero()).then(|| (at + 2 * Self::INTERVAL).as_nanos() as i128)
    }
}
