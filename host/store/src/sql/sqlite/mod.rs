//! SQLite. Several processes may share one file.

mod connection;
mod holder;

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rusqlite::ErrorCode;

pub use self::connection::Connection;
use self::holder::Holder;
use super::db::{Access, Db};
use super::{blocking, chain, holds};
use crate::{DataKey, Result, StoreError};

/// Format `n` is reached by running the first `n` of these. A released one never changes.
pub const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    CHAINING,
    include_str!("migrations/5.sql"),
    include_str!("migrations/6.sql"),
    include_str!("migrations/7.sql"),
];

/// The migration after which the records that are there need their hashes.
pub const CHAINING: &str = include_str!("migrations/4.sql");

/// How long to wait for another process that is writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// About what it costs to hand work to another thread and back.
const LOCK_PATIENCE: Duration = Duration::from_micros(200);

/// The log is copied into the database behind the decisions' backs. A commit does that itself only
/// at this many pages, when writes never pause, and then finds little left to copy.
const COMMITS_PER_CHECKPOINT: u32 = 256;
const MOST_LOG_PAGES: u32 = 16_384;

const BEGIN_WRITING: &str = "BEGIN IMMEDIATE";

pub struct Sqlite {
    pub main: Arc<Mutex<Connection>>,
    /// For long reads and checkpoints. Only a file can have one.
    second: Option<Arc<tokio::sync::Mutex<Connection>>>,
    /// Whether each commit waits for the disk.
    syncs: bool,
    commits: AtomicU32,
}

impl Sqlite {
    pub fn open(path: &Path, syncs: bool, key: Option<&DataKey>) -> Result<Self> {
        refuse_orphaned_log(path)?;
        let holder = Arc::new(Holder::new(Some(path.with_extension("holders"))));
        let main = connect(path, &holder)?;
        // SQLite does not wait for other processes when it changes the journal mode.
        let started = Instant::now();
        while let Err(error) = main.raw.pragma_update(None, "journal_mode", "WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
                || started.elapsed() > BUSY_TIMEOUT
            {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        main.raw.pragma_update(None, "synchronous", if syncs { "FULL" } else { "NORMAL" })?;
        main.raw.pragma_update(None, "wal_autocheckpoint", MOST_LOG_PAGES)?;
        let database = Self::migrated(main, key)?;
        Ok(Self { second: Some(Arc::new(connect(path, &holder)?.into())), syncs, ..database })
    }

    /// A database under one of SQLite's special names, which no other process sees.
    pub fn private(name: &str) -> Result<Self> {
        Self::migrated(connect(Path::new(name), &Arc::new(Holder::new(None)))?, None)
    }

    /// Opens a file for this process alone, which fails if another has it open.
    pub fn exclusive(path: &Path) -> Result<Connection> {
        drop(Self::open(path, true, None)?);
        let connection = connect(path, &Arc::new(Holder::new(None)))?;
        connection.raw.busy_timeout(Duration::ZERO)?;
        let locked =
            connection.raw.execute_batch("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
        locked.map_err(|_| {
            StoreError::Database("another process is using it. Stop that first".into())
        })?;
        Ok(connection)
    }

    /// If `key` is not the store's own, nothing is changed.
    fn migrated(main: Connection, key: Option<&DataKey>) -> Result<Self> {
        main.execute(BEGIN_WRITING, &[])?;
        main.conclude(|db| {
            let found =
                main.raw.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?
                    as usize;
            let known = MIGRATIONS.len();
            let missing = MIGRATIONS.get(found..).ok_or(StoreError::Newer { found, known })?;
            missing.iter().try_for_each(|migration| main.raw.execute_batch(migration))?;
            if missing.contains(&CHAINING) {
                chain::link_all(db)?;
            }
            if !missing.is_empty() {
                main.raw.pragma_update(None, "user_version", known as u32)?;
            }
            key.map_or(Ok(()), |key| super::key_mark::check(db, key))?;
            holds::charge_orphans(db)
        })?;
        Ok(Self {
            main: Arc::new(main.into()),
            second: None,
            syncs: false,
            commits: AtomicU32::new(0),
        })
    }

    /// Short work is done on the caller's thread, since it takes less time than a change of threads.
    /// Whatever might wait for the disk, a lock or another process goes to a blocking thread.
    pub async fn run<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        tokio::task::consume_budget().await;
        let writes = matches!(access, Access::Write | Access::LongWrite);
        if writes {
            self.count_commit();
        }
        let is_short = access == Access::Read || access == Access::Write && !self.syncs;
        if is_short && let Some(main) = self.main.try_lock_for(LOCK_PATIENCE) {
            if !writes {
                return work(&*main);
            }
            main.raw.busy_timeout(Duration::ZERO)?;
            let begun = main.execute(BEGIN_WRITING, &[]);
            main.raw.busy_timeout(BUSY_TIMEOUT)?;
            if begun.is_ok() {
                return main.conclude(work);
            }
        }
        let whole = move |connection: &Connection| {
            connection.execute(if writes { BEGIN_WRITING } else { "BEGIN" }, &[])?;
            connection.conclude(work)
        };
        if let Some(second) = self.second.clone().filter(|_| access == Access::LongRead) {
            let second = second.lock_owned().await;
            return blocking(move || whole(&second)).await;
        }
        let main = Arc::clone(&self.main);
        blocking(move || whole(&main.lock())).await
    }

    fn count_commit(&self) {
        if self
            .commits
            .fetch_add(1, Ordering::Relaxed)
            .wrapping_add(1)
            .is_multiple_of(COMMITS_PER_CHECKPOINT)
            && let Some(Ok(second)) = self.second.clone().map(tokio::sync::Mutex::try_lock_owned)
        {
            // One that fails is made up for by the next.
            tokio::task::spawn_blocking(move || {
                _ = second.raw.execute_batch("PRAGMA wal_checkpoint")
            });
        }
    }
}

/// SQLite would delete a log that it finds beside an empty file, and start a new database.
fn refuse_orphaned_log(path: &Path) -> Result<()> {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    // In this order, since another process that is making the store fills the file first.
    if size(log.as_ref()) > 0 && size(path) == 0 {
        return Err(StoreError::Database(format!(
            "{path:?} is empty or missing, and its log {log:?} is not. Put the file back from a backup. \
             To start a new store, move the log away"
        )));
    }
    Ok(())
}

fn connect(path: &Path, holder: &Arc<Holder>) -> Result<Connection> {
    let raw = rusqlite::Connection::open(path)?;
    raw.busy_timeout(BUSY_TIMEOUT)?;
    raw.set_prepared_statement_cache_capacity(128);
    Ok(Connection { raw, holder: Arc::clone(holder) })
}
