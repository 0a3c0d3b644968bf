//! The `modules` and `module_parts` tables.

use checkrein_model::Digest;
use serde_json::json;

use super::cell::{Row, cells};
use super::db::Access;
use super::{SqlStore, rules};
use crate::{ModuleRecord, Modules, Result, RuleChange, StoreError, Subject};

/// Bytes go in and out a part at a time, so that decisions get the database in between.
const PART_BYTES: usize = 1 << 20;

#[async_trait::async_trait]
impl Modules for SqlStore {
    async fn modules(&self) -> Result<Vec<ModuleRecord>> {
        self.run(Access::Read, async move |db| {
            db.all("SELECT * FROM modules ORDER BY position", &[], read).await
        })
        .await
    }

    async fn set_modules(&self, modules: Vec<ModuleRecord>, rule_change: RuleChange) -> Result<()> {
        self.run_synced(async move |db| {
            rules::record_change(&db, Subject::Rules, &rule_change).await?;
            db.run("DELETE FROM modules", &[]).await?;
            for (position, ModuleRecord { digest, size, handlers, active, created_by, at }) in
                (0_i64..).zip(&modules)
            {
                let sql = "INSERT INTO modules VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)";
                db.run(
                    sql,
                    cells![
                        digest.hex(),
                        position,
                        size,
                        json!(handlers).to_string(),
                        active,
                        created_by,
                        at
                    ],
                )
                .await?;
            }
            db.run("DELETE FROM module_parts WHERE digest NOT IN (SELECT digest FROM modules)", &[])
                .await
        })
        .await
    }

    async fn keep_module_bytes(&self, digest: Digest, bytes: &[u8]) -> Result<()> {
        let sql = "INSERT INTO module_parts VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";
        for (number, part) in (0_i64..).zip(bytes.chunks(PART_BYTES)) {
            let part = part.to_vec();
            self.run(Access::LongWrite, async move |db| {
                db.run(sql, cells![digest.hex(), number, part]).await
            })
            .await?;
        }
        Ok(())
    }

    async fn module_bytes(&self, digest: Digest) -> Result<Vec<u8>> {
        let sql = "SELECT bytes FROM module_parts WHERE digest = ?1 AND number = ?2";
        let mut bytes = Vec::new();
        for number in 0_i64.. {
            let part = self.run(Access::LongRead, async move |db| {
                db.first(sql, cells![digest.hex(), number], |row| row.get::<Vec<u8>>("bytes")).await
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

fn read(row: &dyn Row) -> Result<ModuleRecord> {
    Ok(ModuleRecord {
        digest: row.get("digest")?,
        size: row.get("size")?,
        handlers: row.json("handlers")?,
        active: row.get("active")?,
        created_by: row.get("created_by")?,
        at: row.get("at_ms")?,
    })
}
