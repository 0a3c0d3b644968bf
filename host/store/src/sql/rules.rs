//! The `policies` and `settings` tables.

use std::collections::BTreeMap;

use checkrein_model::SessionId;
use serde_json::Value;

use super::cell::{Row, cells};
use super::db::{Access, Db};
use super::key_mark::KEY_MARK;
use super::{SqlStore, journal, revisions};
use crate::{PolicyRecord, Result, RuleChange, RuleStore, Subject};

/// The condition for one level's policies, in a form that both databases find by the index.
fn level(session: Option<&SessionId>) -> &'static str {
    if session.is_some() { "session = ?1" } else { "session IS NULL AND CAST(?1 AS TEXT) IS NULL" }
}

#[async_trait::async_trait]
impl RuleStore for SqlStore {
    async fn policies(&self, session: Option<SessionId>) -> Result<Vec<PolicyRecord>> {
        let sql =
            format!("SELECT * FROM policies WHERE {} ORDER BY position", level(session.as_ref()));
        self.run(Access::Read, async move |db| db.all(&sql, cells![session], read).await).await
    }

    async fn set_policies(
        &self,
        session: Option<SessionId>,
        policies: Vec<PolicyRecord>,
        rule_change: RuleChange,
    ) -> Result<()> {
        self.run_synced(async move |db| {
            record_change(
                &db,
                session.clone().map_or(Subject::Rules, Subject::Session),
                &rule_change,
            )
            .await?;
            db.run(
                &format!("DELETE FROM policies WHERE {}", level(session.as_ref())),
                cells![session],
            )
            .await?;
            insert(&db, session.as_ref(), &policies).await
        })
        .await
    }

    async fn session_policies(&self) -> Result<Vec<(SessionId, PolicyRecord)>> {
        let sql = "SELECT * FROM policies WHERE id IN (SELECT min(id) FROM policies WHERE session IS NOT NULL GROUP BY entry)";
        self.run(Access::LongRead, async move |db| {
            db.all(sql, &[], |row| Ok((row.get("session")?, read(row)?))).await
        })
        .await
    }

    async fn settings(&self) -> Result<BTreeMap<String, Value>> {
        let read = |row: &dyn Row| Ok((row.get("name")?, row.json("value")?));
        let all = self.run(Access::Read, async move |db| {
            db.all("SELECT * FROM settings WHERE name != ?1", cells![KEY_MARK], read).await
        });
        Ok(all.await?.into_iter().collect())
    }

    async fn set_setting(
        &self,
        name: String,
        value: Option<Value>,
        rule_change: RuleChange,
    ) -> Result<()> {
        self.run_synced(async move |db| {
            record_change(&db, Subject::Rules, &rule_change).await?;
            db.run("DELETE FROM settings WHERE name = ?1", cells![name]).await?;
            let Some(value) = value else { return Ok(()) };
            db.run("INSERT INTO settings VALUES (?1, ?2)", cells![name, value.to_string()]).await
        })
        .await
    }
}

/// Raises the revision of some rules, and records their change. Call it first in a transaction, so that
/// two changes to the same rules take turns.
pub async fn record_change(
    db: &Db,
    subject: Subject,
    RuleChange { seen, change }: &RuleChange,
) -> Result<()> {
    revisions::advance(db, subject, *seen).await?;
    journal::append(db, change).await
}

pub async fn insert(db: &Db, session: Option<&SessionId>, policies: &[PolicyRecord]) -> Result<()> {
    for (position, policy) in (0_i64..).zip(policies) {
        let PolicyRecord { id, name, entry, enabled, created_by, locked, at, updated } = policy;
        let sql = "INSERT INTO policies VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10)";
        db.run(
            sql,
            cells![
                id,
                session,
                position,
                name,
                entry.to_string(),
                enabled,
                created_by,
                locked,
                at,
                updated
            ],
        )
        .await?;
    }
    Ok(())
}

fn read(row: &dyn Row) -> Result<PolicyRecord> {
    Ok(PolicyRecord {
        id: row.get("id")?,
        name: row.get("name")?,
        entry: row.json("entry")?,
        enabled: row.get("enabled")?,
        created_by: row.get("created_by")?,
        locked: row.get("locked")?,
        at: row.get("at_ms")?,
        updated: row.get("updated_ms")?,
    })
}
