//! Copying a SQLite store into an empty PostgreSQL one.

use std::path::Path;

use super::cell::cells;
use super::db::{Access, Db, insertion};
use super::key_mark::{self, KEY_MARK};
use super::sqlite::Sqlite;
use super::{SqlStore, blocking};
use crate::{Result, StoreError};

/// Each table that outlives its processes, with the order of its rows.
const TABLES: [(&str, &str); 15] = [
    ("sessions", "rowid"),
    ("tokens", "rowid"),
    ("sign_ins", "rowid"),
    ("policies", "rowid"),
    ("modules", "rowid"),
    ("module_parts", "rowid"),
    ("settings", "rowid"),
    ("revisions", "subject"),
    ("state", "rowid"),
    ("memos", "rowid"),
    ("originals", "rowid"),
    ("spend", "account"),
    ("approvals", "rowid"),
    ("audit", "id"),
    ("audit_chain", "rowid"),
];

impl SqlStore {
    /// Copies all of the SQLite store at `path` into this one, or nothing. No process may be using
    /// that, and this must be empty. Returns how many rows each table had.
    pub async fn import(&self, path: &Path) -> Result<Vec<(&'static str, u64)>> {
        let (path, key) = (path.to_owned(), self.key.clone());
        let source = blocking(move || Sqlite::exclusive(&path)).await?;
        self.run(Access::LongWrite, move |target| {
            let used = "SELECT id FROM sessions UNION ALL SELECT phase FROM audit LIMIT 1";
            if target.first(used, &[], |_| Ok(()))?.is_some() {
                return Err(StoreError::Database(
                    "the database already holds a store. Give an empty one".into(),
                ));
            }
            key_mark::check(&source, &key)?;
            target.run("DELETE FROM settings WHERE name = ?1", cells![KEY_MARK])?;
            target.run("DELETE FROM audit_chain", &[])?;
            TABLES
                .into_iter()
                .map(|(table, order)| Ok((table, copy(&source, target, table, order)?)))
                .collect()
        })
        .await
    }
}

fn copy(source: &dyn Db, target: &dyn Db, table: &str, order: &str) -> Result<u64> {
    let columns: Vec<String> =
        source
            .all("SELECT name FROM pragma_table_info(?1)", cells![table], |row| row.get("name"))?;
    let (insert, mut count) = (insertion(table, &columns), 0);
    source.each(&format!("SELECT * FROM {table} ORDER BY {order}"), &[], &mut |row| {
        let values = columns.iter().map(|column| row.cell(column)).collect::<Result<Vec<_>>>()?;
        count += target.execute(&insert, &values)? as u64;
        Ok(true)
    })?;
    Ok(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_is_copied_but_those_of_live_processes() {
        let database = Sqlite::private(":memory:").unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name";
        let mut tables: Vec<String> =
            (&*database.main.lock() as &dyn Db).all(sql, &[], |row| row.get("name")).unwrap();
        tables.retain(|name| TABLES.iter().all(|(copied, _)| copied != name));
        assert_eq!(tables, ["holds", "slots"]);
    }
}
