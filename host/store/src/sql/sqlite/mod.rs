//! SQLite. Several processes may share one file.

mod batch;
mod connection;
mod opening;
mod process;
mod syncer;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures_util::FutureExt;

pub use self::connection::Connection;
use self::connection::{BEGIN_READING, BEGIN_WRITING};
use self::process::Process;
use self::syncer::Syncer;
use super::db::{Access, Db};
use crate::{Batch, Committed, DataKey, LoadedState, Result, StateSelection, StoreError};

/// About what it costs to hand work to another thread and back.
const LOCK_TIMEOUT: Duration = Duration::from_micros(200);
/// A larger batch is committed on a blocking thread.
const SHORT_BYTES: usize = 256 << 10;
/// The log is copied into the database once about this much has been added to it.
const CHECKPOINT_BYTES: usize = 8 << 20;
/// Commits are paused only while a small remainder of the log is copied. If they add much during a
/// copy, it is repeated, at most this many times.
const MAX_COPY_ROUNDS: usize = 8;
/// About what the smallest commit adds.
const COMMIT_BYTES: usize = 16 << 10;

pub struct Sqlite {
    main: Arc<Connection>,
    /// Only a file has these.
    file: Option<Arc<OnFile>>,
}

struct OnFile {
    syncer: Syncer,
    /// For long reads.
    reader: Arc<Connection>,
    /// Long reads queue here, so that they take one thread between them.
    reading: Arc<tokio::sync::Mutex<()>>,
    checkpointer: Arc<Connection>,
    logged_bytes: AtomicUsize,
}

pub async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| StoreError::Database(error.to_string()))?
}

/// The result of work that awaits nothing but SQLite.
fn poll_once<T>(work: impl Future<Output = T>) -> T {
    work.now_or_never().expect("SQLite's statements are ready when first polled")
}

impl Sqlite {
    pub fn open(path: &Path, key: Option<&DataKey>) -> Result<Self> {
        opening::refuse_orphaned_log(path)?;
        let process = Arc::new(Process::new(Some(path.with_extension("holders"))));
        let main = Connection::open(path, &process)?;
        opening::use_log(&main)?;
        opening::migrate(&main, key)?;
        let syncer = File::open(opening::log_of(path)).and_then(Syncer::start);
        let file = OnFile {
            syncer: syncer.map_err(|error| {
                StoreError::Database(format!("its log cannot be synced: {error}"))
            })?,
            reader: Connection::open(path, &process)?,
            reading: Arc::default(),
            checkpointer: Connection::open(path, &process)?,
            logged_bytes: 0.into(),
        };
        Ok(Self { main, file: Some(file.into()) })
    }

    /// A database under one of SQLite's special names, which no other process sees.
    pub fn private(name: &str) -> Result<Self> {
        let main = Connection::open(Path::new(name), &Arc::new(Process::new(None)))?;
        opening::migrate(&main, None).map(|()| Self { main, file: None })
    }

    /// Opens a file for this process alone, which fails if another has it open.
    pub fn exclusive(path: &Path) -> Result<Arc<Connection>> {
        drop(Self::open(path, None)?);
        let connection = Connection::open(path, &Arc::new(Process::new(None)))?;
        connection
            .execute_at_once("PRAGMA locking_mode = EXCLUSIVE")
            .and_then(|()| connection.execute_at_once("BEGIN EXCLUSIVE"))
            .map_err(|_| {
                StoreError::Database("another process is using it. Stop that first".into())
            })?;
        Ok(connection)
    }

    pub async fn run<T: Send + 'static, F: Future<Output = Result<T>>>(
        &self,
        access: Access,
        work: impl FnOnce(Db) -> F + Send + 'static,
    ) -> Result<T> {
        self.transact(access, 0, |connection| poll_once(work(Db::Sqlite(Arc::clone(connection)))))
            .await
    }

    pub async fn load(&self, selection: StateSelection, key: &DataKey) -> Result<LoadedState> {
        // A first load reads all the memos and masked values, so it counts as large work.
        let (key, bytes) = (key.clone(), if selection.since < 0 { usize::MAX } else { 0 });
        self.transact(Access::Read, bytes, move |db| batch::load(db, &selection, &key)).await
    }

    pub async fn commit(
        &self,
        batch: Arc<Batch>,
        records: Vec<u8>,
        key: &DataKey,
    ) -> Result<Committed> {
        let (key, bytes) = (key.clone(), records.len() + batch.originals.len() * 256);
        self.transact(Access::Write, bytes, move |db| batch::commit(db, &batch, &records, &key))
            .await
    }

    pub async fn sync(&self) -> Result<()> {
        match &self.file {
            Some(file) => file.syncer.sync().await,
            None => Ok(()),
        }
    }

    /// Most of the log is copied while commits go on. They pause for the rest, so that it can start over.
    pub async fn checkpoint_if_due(&self) {
        if self
            .file
            .as_ref()
            .is_some_and(|it| it.logged_bytes.load(Ordering::Relaxed) >= CHECKPOINT_BYTES)
        {
            self.checkpoint("PRAGMA wal_checkpoint(PASSIVE)").await;
        }
    }

    /// Gives the log's space back, unless someone is using it.
    pub async fn empty_log(&self) {
        self.checkpoint("PRAGMA wal_checkpoint(TRUNCATE)").await;
    }

    async fn checkpoint(&self, last_step: &'static str) {
        let (Some(file), main) = (self.file.clone(), Arc::clone(&self.main)) else { return };
        // A failure is ignored, since the next checkpoint does the same work.
        _ = blocking(move || {
            for _ in 0..MAX_COPY_ROUNDS {
                file.logged_bytes.store(0, Ordering::Relaxed);
                file.checkpointer.execute_at_once("PRAGMA wal_checkpoint(PASSIVE)")?;
                let _guard = main.transaction_lock.lock();
                if file.logged_bytes.load(Ordering::Relaxed) < CHECKPOINT_BYTES {
                    return file.checkpointer.execute_at_once(last_step);
                }
            }
            Ok(())
        })
        .await;
    }

    /// Short work is done on the caller's thread, since it takes less time than a change of threads.
    /// Whatever is large, or might wait for a lock or another process, goes to a blocking thread.
    async fn transact<T: Send + 'static>(
        &self,
        access: Access,
        bytes: usize,
        work: impl FnOnce(&Arc<Connection>) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        tokio::task::consume_budget().await;
        let writes = matches!(access, Access::Write | Access::LongWrite);
        let file = self.file.clone().filter(|_| writes);
        let finish = move |connection: &Arc<Connection>| {
            let written = connection.bytes_written();
            let result = connection.finish_transaction(|| work(connection));
            if let Some(file) = file {
                file.logged_bytes.fetch_add(
                    COMMIT_BYTES + connection.bytes_written().wrapping_sub(written),
                    Ordering::Relaxed,
                );
                file.syncer.note_commit();
            }
            result
        };
        let begin = if writes { BEGIN_WRITING } else { BEGIN_READING };
        if matches!(access, Access::Read | Access::Write)
            && bytes < SHORT_BYTES
            && let Some(_guard) = self.main.transaction_lock.try_lock_for(LOCK_TIMEOUT)
            && self.main.execute_at_once(begin).is_ok()
        {
            return finish(&self.main);
        }
        let (connection, place) = match self.file.as_ref().filter(|_| access == Access::LongRead) {
            Some(file) => (Arc::clone(&file.reader), Some(Arc::clone(&file.reading))),
            None => (Arc::clone(&self.main), None),
        };
        let work = move || {
            let guard = connection.transaction_lock.lock();
            let result = connection.execute(begin, &[]).and_then(|_| finish(&connection));
            // Whoever has waited goes next, and not the next step of long work.
            parking_lot::MutexGuard::unlock_fair(guard);
            result
        };
        let Some(queue) = place else { return blocking(work).await };
        // In a task, so that the place in the queue does not wait for a caller that is busy.
        let queued = tokio::spawn(async move {
            let _place = queue.lock().await;
            blocking(work).await
        });
        queued.await.map_err(|error| StoreError::Database(error.to_string()))?
    }
}
