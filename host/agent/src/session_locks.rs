//! Lock files for the sessions that runs have open, so that the next start can end the sessions of a
//! run that was killed.
//!
//! Each is an empty file named after its session. The run keeps it locked, and the kernel unlocks it
//! when the process dies.

use std::fs::{self, DirBuilder, File};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use checkrein_model::Digest;
use checkrein_store::{AuditRecord, Store, StoreError};
use serde_json::json;

/// The lock files for one store or server.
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
    /// The locks for the store in a data folder.
    pub fn local(data_folder: &Path) -> Self {
        Self(data_folder.join("runs"))
    }

    /// The locks for the server at an address.
    pub fn remote(folder: &Path, server: &str) -> Self {
        Self(folder.join("runs").join(&Digest::of(server).hex()[..16]))
    }

    /// Creates and locks the file for a session. If that fails, the run goes on without one.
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

    /// The lock files whose runs are gone. This process now holds each lock.
    pub fn of_killed_runs(&self) -> Vec<SessionLock> {
        let take = |entry: fs::DirEntry| {
            let session = entry.file_name().into_string().ok().filter(|it| is_id(it))?;
            let file = File::open(entry.path()).ok().filter(|it| it.try_lock().is_ok())?;
            Some(SessionLock { session, path: entry.path(), _lock: file })
        };
        fs::read_dir(&self.0).into_iter().flatten().flatten().filter_map(take).collect()
    }

    /// Ends the sessions of killed runs in the store that these locks are for.
    pub async fn end_killed_runs(&self, store: &dyn Store) -> Result<(), StoreError> {
        for session_lock in self.of_killed_runs() {
            if let Some(session) = store.session(session_lock.session.as_str().into()).await? {
                let data = json!({"cause": "its run was killed"});
                let change = AuditRecord::change(
                    &session.user,
                    Some(&session.id),
                    AuditRecord::SESSION_ENDED,
                    data,
                );
                store.end_session(session.id, change).await?;
            }
            session_lock.remove();
        }
        Ok(())
    }
}

impl SessionLock {
    /// Removes the file. Call it once the session has ended. A file that is left behind does no harm:
    /// the next start ends its session again.
    pub fn remove(&self) {
        _ = fs::remove_file(&self.path);
    }
}

fn is_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}
