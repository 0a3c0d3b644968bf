//! Opening a file, and bringing it to the present format.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use checkrein_model::Timestamp;
use rusqlite::ErrorCode;

use super::connection::{BEGIN_WRITING, BUSY_TIMEOUT};
use super::{Connection, poll_once};
use crate::sql::db::Db;
use crate::sql::{holds, journal, key_mark};
use crate::{DataKey, Result, StoreError};

/// Each format, with the statements that reach it from the one before. A released one never changes.
pub const MIGRATIONS: [(u32, &str); 4] = [
    (6, include_str!("migrations/6.sql")),
    (7, include_str!("migrations/7.sql")),
    (8, include_str!("migrations/8.sql")),
    (9, include_str!("migrations/9.sql")),
];

/// A commit copies the log into the database itself only at this many pages, if nothing else has.
const MAX_LOG_PAGES: u32 = 131_072;
/// A larger log is cut back to this whenever it starts over. Writing over a file is faster than adding to it.
const KEPT_LOG_BYTES: u32 = 32 << 20;

pub fn use_log(connection: &Connection) -> Result<()> {
    let (raw, started) = (connection.raw.lock(), Instant::now());
    // SQLite does not wait for other processes when it changes the journal mode.
    while let Err(error) = raw.pragma_update(None, "journal_mode", "WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
            || started.elapsed() > BUSY_TIMEOUT
        {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    raw.pragma_update(None, "synchronous", "NORMAL")?;
    raw.pragma_update(None, "journal_size_limit", KEPT_LOG_BYTES)?;
    Ok(raw.pragma_update(None, "wal_autocheckpoint", MAX_LOG_PAGES)?)
}

/// Also finishes what dead processes left. If `key` is not the store's own, nothing is changed.
pub fn migrate(connection: &Arc<Connection>, key: Option<&DataKey>) -> Result<()> {
    connection.execute(BEGIN_WRITING, &[])?;
    connection.finish_transaction(|| {
        run_migrations(&connection.raw.lock())?;
        let db = Db::Sqlite(Arc::clone(connection));
        key.map_or(Ok(()), |key| poll_once(key_mark::check(&db, key)))?;
        while poll_once(journal::move_to_chain(&db))? {}
        poll_once(holds::charge_orphans(&db, Timestamp::now())).map(drop)
    })
}

fn run_migrations(raw: &rusqlite::Connection) -> Result<()> {
    let found: u32 = raw.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let [(first, _), .., (known, _)] = MIGRATIONS;
    if found > known {
        return Err(StoreError::Newer { found: found as usize, known: known as usize });
    }
    if (1..first).contains(&found) {
        return Err(StoreError::Database(format!(
            "it has format {found}, which no release wrote. Open it once with 0.1.0, or choose another folder"
        )));
    }
    for (format, statements) in MIGRATIONS.into_iter().filter(|(format, _)| *format > found) {
        raw.execute_batch(statements)?;
        raw.pragma_update(None, "user_version", format)?;
    }
    Ok(())
}

pub fn log_of(path: &Path) -> PathBuf {
    let mut log = path.canonicalize().unwrap_or(path.into()).into_os_string();
    log.push("-wal");
    log.into()
}

/// SQLite would delete a log that it finds beside an empty file, and start a new database.
pub fn refuse_orphaned_log(path: &Path) -> Result<()> {
    let size = |path: &Path| path.metadata().map_or(0, |it| it.len());
    let log = log_of(path);
    // The log is measured before the file, since another process that is making the store fills the file first.
    if size(&log) > 0 && size(path) == 0 {
        return Err(StoreError::Database(format!(
            "{path:?} is empty or missing, and its log {log:?} is not. Put the file back from a backup. \
             To start a new store, move the log away"
        )));
    }
    Ok(())
}
