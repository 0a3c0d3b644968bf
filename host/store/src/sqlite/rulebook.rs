//! The `policies` table.

use checkrein_model::SessionId;
use rusqlite::{Connection, Row, params};

use super::column::Columns;
use super::{SqliteStore, audit};
use crate::{AuditRecord, PolicyRecord, Result, Rulebook};

#[async_trait::async_trait]
impl Rulebook for SqliteStore {
    async fn policies(&self, session: Option<SessionId>) -> Result<Vec<PolicyRecord>> {
        let sql = "SELECT * FROM policies WHERE session IS ? ORDER BY position";
        self.with(move |db| {
            db.prepare_cached(sql)?
                .query_map([session.as_ref().map(SessionId::as_str)], read)?
                .collect()
        })
        .await
    }

    async fn set_policies(
        &self,
        session: Option<SessionId>,
        policies: Vec<PolicyRecord>,
        change: AuditRecord,
    ) -> Result<()> {
        self.atomically(move |db, _, _| {
            db.execute(
                "DELETE FROM policies WHERE session IS ?",
                [session.as_ref().map(SessionId::as_str)],
            )?;
            insert(db, session.as_ref(), &policies)?;
            Ok(audit::append(db, &change)?)
        })
        .await
    }

    async fn session_policies(&self) -> Result<Vec<(SessionId, PolicyRecord)>> {
        let sql = "SELECT * FROM policies WHERE session IS NOT NULL GROUP BY entry";
        self.with(move |db| {
            db.prepare_cached(sql)?
                .query_map([], |row| Ok((row.session("session")?, read(row)?)))?
                .collect()
        })
        .await
    }
}

pub fn insert(
    db: &Connection,
    session: Option<&SessionId>,
    policies: &[PolicyRecord],
) -> rusqlite::Result<()> {
    for (position, policy) in (0_i64..).zip(policies) {
        db.prepare_cached("INSERT INTO policies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?.execute(
            params![
                policy.id,
                session.map(SessionId::as_str),
                position,
                policy.name,
                policy.entry.to_string(),
                policy.enabled,
                policy.created_by,
                policy.locked,
                policy.at.as_millisecond(),
                policy.updated.map(|at| at.as_millisecond()),
            ],
        )?;
    }
    Ok(())
}

fn read(row: &Row<'_>) -> rusqlite::Result<PolicyRecord> {
    Ok(PolicyRecord {
        id: row.get("id")?,
        name: row.get("name")?,
        entry: row.json("entry")?,
        enabled: row.get("enabled")?,
        created_by: row.get("created_by")?,
        locked: row.get("locked")?,
        at: row.time("at_ms")?,
        updated: row.maybe_time("updated_ms")?,
    })
}
