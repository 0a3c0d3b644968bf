//! The `modules` and `module_parts` tables.

use checkrein_model::Digest;
use rusqlite::{OptionalExtension, Row, params};
use serde_json::json;

use super::column::{Columns, unreadable};
use super::{SqliteStore, audit};
use crate::{AuditRecord, ModuleRecord, Modules, Result, StoreError};

/// Bytes go in and out a part at a time, so that decisions get the database in between.
const PART_BYTES: usize = 1 << 20;

#[async_trait::async_trait]
impl Modules for SqliteStore {
    async fn modules(&self) -> Result<Vec<ModuleRecord>> {
        let sql = "SELECT * FROM modules ORDER BY position";
        self.with(move |db| db.prepare_cached(sql)?.query_map([], read)?.collect()).await
    }

    async fn set_modules(&self, modules: Vec<ModuleRecord>, change: AuditRecord) -> Result<()> {
        self.atomically(move |db, _, _| {
            db.execute("DELETE FROM modules", [])?;
            for (position, module) in (0_i64..).zip(&modules) {
                db.prepare_cached("INSERT INTO modules VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(
                    params![
                        module.digest.hex(),
                        position,
                        module.size.cast_signed(),
                        json!(module.handlers).to_string(),
                        module.active,
                        module.created_by,
                        module.at.as_millisecond(),
                    ],
                )?;
            }
            let unnamed =
                "DELETE FROM module_parts WHERE digest NOT IN (SELECT digest FROM modules)";
            db.execute(unnamed, [])?;
            audit::append(db, &change)?;
            Ok(())
        })
        .await
    }

    async fn keep_module_bytes(&self, digest: Digest, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO module_parts VALUES (?, ?, ?)";
        for (number, part) in (0_i64..).zip(bytes.chunks(PART_BYTES)) {
            let part = part.to_vec();
            self.with(move |db| {
                db.prepare_cached(sql)?.execute(params![digest.hex(), number, part])
            })
            .await?;
        }
        Ok(())
    }

    async fn module_bytes(&self, digest: Digest) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM module_parts WHERE digest = ? AND number = ?";
        let mut bytes = Vec::new();
        for number in 0_i64.. {
            let part = self.with(move |db| {
                let mut query = db.prepare_cached(sql)?;
                query
                    .query_row(params![digest.hex(), number], |row| row.get::<_, Vec<u8>>(0))
                    .optional()
            });
            let Some(part) = part.await? else { break };
            bytes.extend(part);
        }
        if bytes.is_empty() {
            return Err(StoreError::Database(format!(
                "the bytes of the module {digest} are missing"
            )));
        }
        Ok(bytes)
    }
}

fn read(row: &Row<'_>) -> rusqlite::Result<ModuleRecord> {
    Ok(ModuleRecord {
        digest: row
            .get::<_, String>("digest")?
            .parse()
            .map_err(|error| unreadable(format!("{error}")))?,
        size: row.get::<_, i64>("size")?.unsigned_abs(),
        handlers: row.json("handlers")?,
        active: row.get("active")?,
        created_by: row.get("created_by")?,
        at: row.time("at_ms")?,
    })
}
