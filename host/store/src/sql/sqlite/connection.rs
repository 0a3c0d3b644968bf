//! One SQLite connection, as the tables see it.

use std::sync::Arc;

use rusqlite::types::{Assign, ValueRef};
use rusqlite::{ToSql, params_from_iter};

use super::holder::Holder;
use crate::sql::cell::{Cell, Row};
use crate::sql::db::{Db, Dialect};
use crate::{Result, StoreError};

pub struct Connection {
    pub raw: rusqlite::Connection,
    pub(super) holder: Arc<Holder>,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl Connection {
    /// Does `work` in the transaction that has just begun, and ends that whatever happens.
    pub fn conclude<T>(&self, work: impl FnOnce(&dyn Db) -> Result<T>) -> Result<T> {
        let _rollback = Rollback(&self.raw);
        let result = work(self)?;
        self.execute("COMMIT", &[]).map(|_| result)
    }
}

struct Rollback<'a>(&'a rusqlite::Connection);

impl Drop for Rollback<'_> {
    fn drop(&mut self) {
        if !self.0.is_autocommit() {
            _ = self.0.execute_batch("ROLLBACK");
        }
    }
}

impl Db for Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Sqlite
    }

    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize> {
        Ok(self.raw.prepare_cached(sql)?.execute(params_from_iter(values))?)
    }

    fn each(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        visit: &mut dyn FnMut(&dyn Row) -> Result<bool>,
    ) -> Result<()> {
        let mut statement = self.raw.prepare_cached(sql)?;
        let mut rows = statement.query(params_from_iter(values))?;
        while rows.next()?.map_or(Ok(false), |row| visit(row))? {}
        Ok(())
    }

    fn holder(&self) -> Result<&str> {
        self.holder.announced()
    }

    fn has_died(&self, holder: &str) -> Result<bool> {
        Ok(self.holder.has_died(holder))
    }
}

impl Row for rusqlite::Row<'_> {
    fn cell(&self, column: &str) -> Result<Cell<'_>> {
        Ok(match self.get_ref(column)? {
            ValueRef::Null => Cell::Null,
            ValueRef::Integer(number) => Cell::Integer(number),
            ValueRef::Real(number) => Cell::Real(number),
            ValueRef::Text(text) => Cell::Text(text.into()),
            ValueRef::Blob(bytes) => Cell::Blob(bytes),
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
