//! A store as it is at one moment, written to a SQLite file while others go on using it.

use std::path::Path;

use rusqlite::backup::{Backup, StepResult};
use rusqlite::{Connection, OpenFlags};

use super::SqlStore;
use super::cell::{Cell, Row};
use super::db::{Access, Db};
use super::sqlite::Sqlite;
use super::transfer::{TABLES, clear_single_rows, columns_of};
use crate::{Result, StoreError};

/// The tables whose rows PostgreSQL numbers in the order in which they came.
const NUMBERED: [&str; 5] = ["sessions", "tokens", "memos", "originals", "approvals"];
/// Records that have not joined the chain yet, and money that requests under way may still spend.
const UNSETTLED: [&str; 2] = ["journal", "holds"];

/// Copies a SQLite store, with what is still in its log, into one file that needs no log. Its format is kept.
pub fn copy_file(from: &Path, to: &Path) -> Result<()> {
    let source = Connection::open_with_flags(from, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    if source.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? == 0 {
        return Err(StoreError::Database("it holds no store".into()));
    }
    let mut target = Connection::open(to)?;
    // All pages in one step, since the copy would start over after each write to the source.
    if Backup::new(&source, &mut target)?.step(-1)? != StepResult::Done {
        return Err(StoreError::Database("another process has locked it. Try again".into()));
    }
    target.pragma_update(None, "journal_mode", "DELETE")?;
    match target.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0))? {
        found if found == "ok" => Ok(()),
        fault => Err(StoreError::Database(format!("it is damaged ({fault})"))),
    }
}

impl SqlStore {
    /// Writes all of this store to an empty file, as a SQLite store.
    pub(crate) async fn export(&self, path: &Path) -> Result<()> {
        let file = Sqlite::exclusive(path)?;
        self.run(Access::LongRead, async move |source| {
            let target = Db::Sqlite(file.clone());
            clear_single_rows(&target).await?;
            for table in TABLES.iter().map(|(table, _)| *table).chain(UNSETTLED) {
                let columns = columns_of(&target, table).await?;
                let order = if NUMBERED.contains(&table) { "rowid" } else { "1" };
                let insert =
                    format!("INSERT INTO {table} VALUES ({})", vec!["?"; columns.len()].join(", "));
                let mut copy = |row: &dyn Row| {
                    let values = columns
                        .iter()
                        .map(|name| row.cell(name))
                        .collect::<Result<Vec<Cell<'_>>>>()?;
                    file.execute(&insert, &values).map(|_| true)
                };
                source
                    .each(&format!("SELECT * FROM {table} ORDER BY {order}"), &[], &mut copy)
                    .await?;
            }
            target.run("COMMIT", &[]).await?;
            Ok(file.raw.lock().pragma_update(None, "journal_mode", "DELETE")?)
        })
        .await
    }
}
