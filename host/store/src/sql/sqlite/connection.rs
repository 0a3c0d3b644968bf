//! One SQLite connection, as the tables see it.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

use super::process::Process;
use crate::sql::cell::{Cell, Row};
use crate::sql::db::Visit;
use crate::{Result, StoreError};

/// How long to wait for another process that is writing.
pub const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub const BEGIN_READING: &str = "BEGIN";
pub const BEGIN_WRITING: &str = "BEGIN IMMEDIATE";

pub struct Connection {
    /// Held for a whole transaction, and only by a thread that is running it.
    pub transaction_lock: Mutex<()>,
    pub raw: Mutex<rusqlite::Connection>,
    pub process: Arc<Process>,
    written: AtomicUsize,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl Connection {
    pub fn open(path: &Path, process: &Arc<Process>) -> Result<Arc<Self>> {
        let raw = rusqlite::Connection::open(path)?;
        raw.busy_timeout(BUSY_TIMEOUT)?;
        raw.set_prepared_statement_cache_capacity(128);
        Ok(Arc::new(Self {
            transaction_lock: Mutex::new(()),
            raw: raw.into(),
            process: Arc::clone(process),
            written: 0.into(),
        }))
    }

    /// Runs a statement that fails at once if it would have to wait for another process.
    pub fn execute_at_once(&self, sql: &str) -> Result<()> {
        let raw = self.raw.lock();
        raw.busy_timeout(Duration::ZERO)?;
        let result = raw.prepare_cached(sql).and_then(|mut it| it.raw_query().next().map(drop));
        raw.busy_timeout(BUSY_TIMEOUT)?;
        Ok(result?)
    }

    /// Does `work` in the transaction that has just begun, and ends that whatever happens.
    pub fn finish_transaction<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let _rollback = Rollback(self);
        let result = work()?;
        self.execute("COMMIT", &[]).map(|_| result)
    }

    pub fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize> {
        self.written.fetch_add(values.iter().map(Cell::size).sum(), Ordering::Relaxed);
        Ok(self.raw.lock().prepare_cached(sql)?.execute(params_from_iter(values))?)
    }

    /// The size of all the values that its statements have been given, which wraps around.
    pub fn bytes_written(&self) -> usize {
        self.written.load(Ordering::Relaxed)
    }

    pub fn each(&self, sql: &str, values: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        let raw = self.raw.lock();
        let mut statement = raw.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while rows.next()?.map_or(Ok(false), |row| visit(row))? {}
        Ok(())
    }

    /// The rows of a query whose first `N` columns are counts. It spares looking up their names.
    pub fn counts<const N: usize>(&self, sql: &str, values: &[Cell<'_>]) -> Result<Vec<[u64; N]>> {
        let raw = self.raw.lock();
        let mut statement = raw.prepare_cached(sql)?;
        let read = |row: &rusqlite::Row<'_>| {
            let mut counts = [0; N];
            for (index, count) in counts.iter_mut().enumerate() {
                *count = row.get::<_, i64>(index)?.unsigned_abs();
            }
            Ok(counts)
        };
        let rows = statement.query_map(params_from_iter(values), read)?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }
}

struct Rollback<'a>(&'a Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        let raw = self.0.raw.lock();
        if !raw.is_autocommit() {
            _ = raw.execute_batch("ROLLBACK");
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn cell(&self, column: &str) -> Result<Cell<'_>> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null => Cell::Null,
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Real(number) => Cell::Real(number),
            ValueRef::Text(text) => Cell::Text(text.into()),
            ValueRef::Blob(bytes) => Cell::Blob(bytes.into()),
        })
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, target: Assign) -> rusqlite::Result<()> {
        let value = match self {
            Self::Null => ValueRef::Null,
            Self::Integer(number) => ValueRef::Integer(*number),
            Self::Real(number) => ValueRef::Real(*number),
            Self::Text(text) => ValueRef::Text(text),
            Self::Blob(bytes) => ValueRef::Blob(bytes),
        };
        value.to_sql(target)
    }
}
