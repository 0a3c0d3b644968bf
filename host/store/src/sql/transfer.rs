//! Copying a SQLite store into an empty PostgreSQL one.

use std::path::Path;
use std::sync::Arc;

use tokio::sync::mpsc;

use super::SqlStore;
use super::cell::{Cell, cells};
use super::db::{Access, Db};
use super::key_mark::{self, KEY_MARK};
use super::sqlite::{Connection, Sqlite, blocking};
use crate::{Result, StoreError};

const PART_ROWS: usize = 1000;
const PART_BYTES: usize = 4 << 20;

/// Each table that outlives its processes, with the order of its rows.
pub(super) const TABLES: [(&str, &str); 20] = [
    ("sessions", "rowid"),
    ("tokens", "rowid"),
    ("sign_ins", "rowid"),
    ("policies", "rowid"),
    ("modules", "rowid"),
    ("module_parts", "rowid"),
    ("settings", "rowid"),
    ("revisions", "subject"),
    ("state", "holder"),
    ("memos", "rowid"),
    ("originals", "rowid"),
    ("spend", "account"),
    ("approvals", "rowid"),
    ("step_sources", "id"),
    ("audit", "id"),
    ("audit_chain", "rowid"),
    ("audit_export", "rowid"),
    ("users", "rowid"),
    ("deliveries", "rowid"),
    ("alerts", "rowid"),
];

impl SqlStore {
    /// Copies all of the SQLite store at `path` into this one, or nothing. No process may be using
    /// that, and this must be empty. Returns how many rows each table had.
    pub async fn import(&self, path: &Path) -> Result<Vec<(&'static str, u64)>> {
        let (path, key) = (path.to_owned(), self.key.clone());
        let source = blocking(move || Sqlite::exclusive(&path)).await?;
        self.run(Access::LongWrite, async move |target| {
            let used = "SELECT id FROM sessions UNION ALL SELECT phase FROM audit UNION ALL SELECT '' FROM journal LIMIT 1";
            target.lock("import").await?;
            if target.first(used, &[], |_| Ok(())).await?.is_some() {
                return Err(StoreError::Database(
                    "the database already holds a store. Give an empty one".into(),
                ));
            }
            key_mark::check(&Db::Sqlite(source.clone()), &key).await?;
            target.run("DELETE FROM settings WHERE name = ?1", cells![KEY_MARK]).await?;
            clear_single_rows(&target).await?;
            let mut counts = Vec::new();
            for (table, order) in TABLES {
                counts.push((table, copy(&source, &target, table, order).await?));
            }
            Ok(counts)
        })
        .await
    }
}

/// Empties the tables that a new store has one row in, so that they can take another store's.
pub(super) async fn clear_single_rows(target: &Db) -> Result<()> {
    target.run("DELETE FROM audit_chain", &[]).await?;
    target.run("DELETE FROM audit_export", &[]).await
}

/// The names of a SQLite table's columns, in order.
pub(super) async fn columns_of(db: &Db, table: &str) -> Result<Vec<String>> {
    db.all("SELECT name FROM pragma_table_info(?1)", cells![table], |row| row.get("name")).await
}

async fn copy(source: &Arc<Connection>, target: &Db, table: &str, order: &str) -> Result<u64> {
    let columns = columns_of(&Db::Sqlite(source.clone()), table).await?;
    let (sender, mut parts) = mpsc::channel::<Vec<Vec<Cell<'static>>>>(1);
    let (source, names, sql) =
        (source.clone(), columns.clone(), format!("SELECT * FROM {table} ORDER BY {order}"));
    let reading = blocking(move || {
        let (mut part, mut bytes) = (Vec::new(), 0);
        source.each(&sql, &[], &mut |row| {
            let values = names.iter().map(|name| row.cell(name).map(Cell::into_owned));
            let values = values.collect::<Result<Vec<_>>>()?;
            bytes += values.iter().map(Cell::size).sum::<usize>();
            part.push(values);
            if part.len() < PART_ROWS && bytes < PART_BYTES {
                return Ok(true);
            }
            bytes = 0;
            Ok(sender.blocking_send(std::mem::take(&mut part)).is_ok())
        })?;
        // Sending fails only if the writer has failed, and the writer's error is the one to report.
        _ = sender.blocking_send(part);
        Ok(())
    });
    let writing = async move {
        let mut count = 0;
        while let Some(rows) = parts.recv().await {
            target.insert(table, &columns, &rows).await?;
            count += rows.len() as u64;
        }
        Ok(count)
    };
    let (read, written) = tokio::join!(reading, writing);
    read.and(written)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The journal is emptied into the audit trail first.
    #[tokio::test]
    async fn every_table_is_copied_but_those_of_live_processes() {
        let database = Sqlite::private(":memory:").unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name";
        let mut tables: Vec<String> = database
            .run(Access::Read, async move |db| db.all(sql, &[], |row| row.get("name")).await)
            .await
            .unwrap();
        tables.retain(|name| TABLES.iter().all(|(copied, _)| copied != name));
        assert_eq!(tables, ["holds", "journal", "lapsed_holds", "slots"]);
    }
}
