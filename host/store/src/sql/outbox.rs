//! The `deliveries`, `alerts` and `audit_export` tables.

use checkrein_model::Timestamp;

use super::cell::{Row, cells, unreadable};
use super::db::{Access, Db};
use super::{SqlStore, journal};
use crate::{AuditRecord, Delivery, Outbox, Result};

#[async_trait::async_trait]
impl Outbox for SqlStore {
    async fn raise_alert(
        &self,
        id: String,
        change: AuditRecord,
        delivery: Option<Delivery>,
    ) -> Result<bool> {
        self.run(Access::Write, async move |db| {
            let sql = "INSERT INTO alerts VALUES (?1) ON CONFLICT DO NOTHING";
            let is_new = db.execute(sql, cells![id]).await? == 1;
            if is_new {
                journal::append(&db, &change).await?;
                add(&db, delivery).await?;
            }
            Ok(is_new)
        })
        .await
    }

    async fn claim_deliveries(&self, until: Timestamp, limit: u32) -> Result<Vec<Delivery>> {
        let (now, any) = (self.clock.now(), "SELECT id FROM deliveries WHERE due_ms <= ?1 LIMIT 1");
        // An idle server writes nothing.
        if self
            .run(Access::Read, async move |db| db.first(any, cells![now], |_| Ok(())).await)
            .await?
            .is_none()
        {
            return Ok(Vec::new());
        }
        let sql = "UPDATE deliveries SET due_ms = ?2, attempts = attempts + 1
                   WHERE id IN (SELECT id FROM deliveries WHERE due_ms <= ?1 ORDER BY due_ms LIMIT ?3) RETURNING *";
        let read = |row: &dyn Row| {
            Ok(Delivery {
                id: row.get("id")?,
                message: row.get("message")?,
                at: row.get("at_ms")?,
                attempts: row.get("attempts")?,
            })
        };
        self.run(Access::Write, async move |db| {
            db.lock("deliveries").await?;
            db.all(sql, cells![now, until, limit], read).await
        })
        .await
    }

    async fn end_attempt(&self, id: String, again: Option<Timestamp>) -> Result<()> {
        self.run(Access::Write, async move |db| match again {
            Some(due) => {
                db.run("UPDATE deliveries SET due_ms = ?2 WHERE id = ?1", cells![id, due]).await
            }
            None => db.run("DELETE FROM deliveries WHERE id = ?1", cells![id]).await,
        })
        .await
    }

    async fn claim_export(&self) -> Result<Option<i64>> {
        self.run(Access::Write, async move |db| {
            db.lock("export").await?;
            let (own, Export { last, holder, .. }) = (db.holder()?, export(&db).await?);
            match holder {
                Some(holder) if holder == own => {}
                Some(other) if !db.has_died(&other).await? => return Ok(None),
                _ => db.run("UPDATE audit_export SET is_on = 1, holder = ?1", cells![own]).await?,
            }
            Ok(Some(last))
        })
        .await
    }

    async fn advance_export(&self, last: i64) -> Result<()> {
        let sql = "UPDATE audit_export SET last_id = ?1 WHERE last_id < ?1";
        self.run(Access::Write, async move |db| db.run(sql, cells![last]).await).await
    }

    async fn stop_export(&self) -> Result<()> {
        if !self.run(Access::Read, async move |db| export(&db).await).await?.is_on {
            return Ok(());
        }
        let sql = "UPDATE audit_export SET is_on = 0, holder = NULL";
        self.run(Access::Write, async move |db| db.run(sql, &[]).await).await
    }
}

/// Adds a delivery that is due at once, if there is one.
pub async fn add(db: &Db, delivery: Option<Delivery>) -> Result<()> {
    let Some(Delivery { id, message, at, .. }) = delivery else { return Ok(()) };
    db.run("INSERT INTO deliveries VALUES (?1, ?2, ?3, ?3, 0)", cells![id, message, at]).await
}

/// How far the audit trail has been exported.
pub struct Export {
    pub last: i64,
    pub is_on: bool,
    holder: Option<String>,
}

pub async fn export(db: &Db) -> Result<Export> {
    let read = |row: &dyn Row| {
        Ok(Export {
            last: row.get("last_id")?,
            is_on: row.get("is_on")?,
            holder: row.get("holder")?,
        })
    };
    db.first("SELECT * FROM audit_export", &[], read).await?.ok_or_else(|| unreadable("last_id"))
}
