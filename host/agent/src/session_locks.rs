//! Notes of the sessions that runs have open, by which the next start ends those of a run that was killed.
//!
//! A note is an empty file named after its session. Its run keeps it locked, and the kernel unlocks it.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use checkrein_model::Digest;
use checkrein_store::{AuditRecord, Store, StoreError};
use serde_json::json;

/// The notes for one store or server.
#[derive(Clone)]
pub struct SessionLocks(PathBuf);

/// A locked file that stands for one open session.
pub struct SessionLock {
    /// The session's id.
    pub session: String,
    path: PathBuf,
    _lock: File,
}

impl SessionLocks {
    /// Those for the store in a data folder.
    pub fn local(data_folder: &Path) -> Self {
        Self(data_folder.join("runs"))
    }

    /// Those for the server at an address.
    pub fn remote(folder: &Path, server: &str) -> Self {
        Self(folder.join("runs").join(&Digest::of(server).hex()[..16]))
    }

    /// A run goes on without a note if none can be written.
    pub fn write(&self, session: &str) -> Option<SessionLock> {
        DirBuilder::new()
            .recursive(true)
            .mode(0o700)
            .create(&self.0)
            .ok()
            .filter(|()| is_id(session))?;
        // It is locked before it has its name, or another start could take it for a killed run's.
        let (file, path) = (tempfile::NamedTempFile::new_in(&self.0).ok()?, self.0.join(session));
        file.as_file().lock().ok()?;
        Some(SessionLock { session: session.into(), _lock: file.persist(&path).ok()?, path })
    }

    /// Those whose runs are gone, each locked anew.
    pub fn of_killed_runs(&self) -> Vec<SessionLock> {
        let take = |entry: fs::DirEntry| {
            let session = entry.file_name().into_string().ok().filter(|it| is_id(it))?;
            let file = File::open(entry.path()).ok().filter(|it| it.try_lock().is_ok())?;
            Some(SessionLock { session, path: entry.path(), _lock: file })
        };
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(take).collect()
    }

    /// Ends the sessions of killed runs in the store that these notes are for.
    pub async fn end_killed_runs(&self, store: &dyn Store) -> Result<(), StoreError> {
        for note in self.of_killed_runs() {
            if let Some(session) = store.session(note.session.as_str().into()).await? {
                let data = json!({"cause": "its run was killed"});
                let change =
                    AuditRecord::change(&session.user, Some(&session.id), "session.ended", data);
                store.end_session(session.id, change).await?;
            }
            note.remove();
        }
        Ok(())
    }
}

impl SessionLock {
    /// Call it once the session has ended. One that stays only has its session ended again.
    pub fn remove(&self) {
        _ = fs::remove_file(&self.path);
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
