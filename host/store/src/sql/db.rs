//! What the tables need of a database. Their statements are in the SQL that both databases speak.

use std::borrow::Borrow;

use super::cell::{Cell, Row};
use crate::Result;

/// A page ends with the row that takes it past this.
pub const PAGE_BYTES: usize = 16 << 20;

/// How some work uses the database.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    /// One short query.
    Read,
    /// Queries that may be long, on one view of the database. They keep no decision waiting.
    LongRead,
    /// A few statements as one. Writers take turns, across processes too.
    Write,
    /// The same, for work that may take a while.
    LongWrite,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// A connection, for the length of some work.
pub trait Db {
    fn dialect(&self) -> Dialect;

    /// Returns how many rows it changed.
    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize>;

    /// Shows each row to `visit`, until that returns false.
    fn each(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        visit: &mut dyn FnMut(&dyn Row) -> Result<bool>,
    ) -> Result<()>;

    /// This process's id as the holder of money, slots and approvals. Others can tell when it dies.
    fn holder(&self) -> Result<&str>;

    /// Whether a holder is another process, which has died.
    fn has_died(&self, holder: &str) -> Result<bool>;
}

impl dyn Db + '_ {
    pub fn all<T>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, values, &mut |row| read(row).map(|it| all.push(it)).map(|()| true))?;
        Ok(all)
    }

    pub fn first<T>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        read: impl Fn(&dyn Row) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.each(sql, values, &mut |row| read(row).map(|it| first = Some(it)).map(|()| false))?;
        Ok(first)
    }

    pub fn run(&self, sql: &str, values: &[Cell<'_>]) -> Result<()> {
        self.execute(sql, values).map(drop)
    }

    /// The holders of a table's rows that have died.
    pub fn dead_holders(&self, table: &str) -> Result<Vec<String>> {
        let holders: Vec<String> =
            self.all(&format!("SELECT DISTINCT holder FROM {table}"), &[], |row| {
                row.get("holder")
            })?;
        holders
            .into_iter()
            .filter_map(|it| self.has_died(&it).map(|dead| dead.then_some(it)).transpose())
            .collect()
    }
}

/// The end of a query for one page of a table, newest first. `?1` is the page's `after`, and `?2`
/// its limit.
pub fn newest_first(table: &str) -> String {
    format!(
        "(rowid < (SELECT rowid FROM {table} WHERE id = ?1) OR ?1 IS NULL) ORDER BY rowid DESC LIMIT ?2"
    )
}

/// `?1, ?2` and so on.
pub fn marks(count: usize) -> String {
    (1..=count).map(|number| format!("?{number}")).collect::<Vec<_>>().join(", ")
}

/// The statement that adds a row from the values of these columns.
pub fn insertion<S: Borrow<str>>(table: &str, columns: &[S]) -> String {
    format!(
        "INSERT INTO {table} (\"{}\") VALUES ({})",
        columns.join("\", \""),
        marks(columns.len())
    )
}
