//! What the tables need of a database. Their statements are in the SQL that both databases speak.

use std::borrow::Borrow;
use std::sync::Arc;

use super::cell::{Cell, Row, cells};
use super::{postgres, sqlite};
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
    /// A few statements as one. Writers that must take turns use [`Db::lock`].
    Write,
    /// The same, for work that may take a while.
    LongWrite,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// A callback for each row of a result, until it returns false.
pub type Visit<'a> = &'a mut (dyn FnMut(&dyn Row) -> Result<bool> + Send);

/// A connection, for the length of some work. On SQLite its methods are ready when first polled.
#[derive(Clone)]
pub enum Db {
    Sqlite(Arc<sqlite::Connection>),
    Postgres(Arc<postgres::Connection>),
}

impl Db {
    pub fn dialect(&self) -> Dialect {
        match self {
            Self::Sqlite(_) => Dialect::Sqlite,
            Self::Postgres(_) => Dialect::Postgres,
        }
    }

    /// Returns how many rows it changed.
    pub async fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize> {
        match self {
            Self::Sqlite(db) => db.execute(sql, values),
            Self::Postgres(db) => Box::pin(db.execute(sql, values)).await,
        }
    }

    pub async fn each(&self, sql: &str, values: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        match self {
            Self::Sqlite(db) => db.each(sql, values, visit),
            Self::Postgres(db) => Box::pin(db.each(sql, values, visit)).await,
        }
    }

    /// Adds many rows, each with a value for each of these columns.
    pub async fn insert<S: Borrow<str> + Sync>(
        &self,
        table: &str,
        columns: &[S],
        rows: &[Vec<Cell<'_>>],
    ) -> Result<()> {
        let one = insertion(table, columns);
        match self {
            Self::Sqlite(db) => rows.iter().try_for_each(|row| db.execute(&one, row).map(drop)),
            Self::Postgres(db) => Box::pin(db.insert(&one, rows)).await,
        }
    }

    /// Waits until no other transaction has the lock of this name. SQLite's writers take turns anyway.
    pub async fn lock(&self, name: &str) -> Result<()> {
        match self {
            Self::Sqlite(_) => Ok(()),
            Self::Postgres(_) => {
                self.run("SELECT pg_advisory_xact_lock(hashtextextended(?1, 0))", cells![name])
                    .await
            }
        }
    }

    /// This process's id as the holder of money, slots and approvals. Others can tell when it dies.
    pub fn holder(&self) -> Result<&str> {
        match self {
            Self::Sqlite(db) => db.process.register(),
            Self::Postgres(db) => Ok(&db.process.id),
        }
    }

    /// Whether a holder is another process, which has died.
    pub async fn has_died(&self, holder: &str) -> Result<bool> {
        match self {
            Self::Sqlite(db) => Ok(db.process.has_died(holder)),
            Self::Postgres(db) => db.has_died(holder).await,
        }
    }

    pub async fn all<T: Send>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        read: impl Fn(&dyn Row) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(sql, values, &mut |row| read(row).map(|it| all.push(it)).map(|()| true)).await?;
        Ok(all)
    }

    pub async fn first<T: Send>(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        read: impl Fn(&dyn Row) -> Result<T> + Sync,
    ) -> Result<Option<T>> {
        let mut first = None;
        self.each(sql, values, &mut |row| read(row).map(|it| first = Some(it)).map(|()| false))
            .await?;
        Ok(first)
    }

    pub async fn run(&self, sql: &str, values: &[Cell<'_>]) -> Result<()> {
        self.execute(sql, values).await.map(drop)
    }

    /// The holders of a table's rows that have died.
    pub async fn dead_holders(&self, table: &str) -> Result<Vec<String>> {
        let (sql, mut dead) = (format!("SELECT DISTINCT holder FROM {table}"), Vec::new());
        for holder in self.all(&sql, &[], |row| row.get::<String>("holder")).await? {
            if self.has_died(&holder).await? {
                dead.push(holder);
            }
        }
        Ok(dead)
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
fn marks(count: usize) -> String {
    (1..=count).map(|number| format!("?{number}")).collect::<Vec<_>>().join(", ")
}

/// The statement that adds a row from the values of these columns.
fn insertion<S: Borrow<str>>(table: &str, columns: &[S]) -> String {
    format!(
        "INSERT INTO {table} (\"{}\") VALUES ({})",
        columns.join("\", \""),
        marks(columns.len())
    )
}
