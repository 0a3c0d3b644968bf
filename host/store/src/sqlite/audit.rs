//! The `audit` table.

use checkrein_model::{Decision, SessionId};
use rusqlite::{Connection, Result, Row, params};

use super::column::{Columns, unreadable};
use crate::AuditRecord;

pub fn append(db: &Connection, record: &AuditRecord) -> Result<()> {
    db.prepare_cached("INSERT INTO audit VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .execute(params![
            record.at.as_millisecond(),
            record.session,
            record.user,
            record.agent,
            record.phase,
            record.event.to_string(),
            record.digest,
            record.decision.name(),
            record.policy,
            record.reason,
            record.approved,
            record.micros as i64,
            serde_json::to_string(&record.steps).map_err(unreadable)?,
        ])
        .map(drop)
}

pub fn all(db: &Connection, session: &SessionId) -> Result<Vec<AuditRecord>> {
    db.prepare_cached("SELECT * FROM audit WHERE session = ? ORDER BY id")?
        .query_map([session.as_str()], read)?
        .collect()
}

pub fn recent_calls(db: &Connection, session: &SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
    let sql = "SELECT * FROM (
                   SELECT * FROM audit WHERE session = ? AND phase = 'tool_call' AND decision != 'ASK'
                   ORDER BY id DESC LIMIT ?
               ) ORDER BY id";
    db.prepare_cached(sql)?.query_map(params![session.as_str(), limit], read)?.collect()
}

fn read(row: &Row<'_>) -> Result<AuditRecord> {
    Ok(AuditRecord {
        at: row.time("at_ms")?,
        session: row.get("session")?,
        user: row.get("user")?,
        agent: row.get("agent")?,
        phase: row.get("phase")?,
        event: row.json("event")?,
        digest: row.get("digest")?,
        decision: serde_json::from_value::<Decision>(row.get::<_, String>("decision")?.into())
            .map_err(unreadable)?,
        policy: row.get("policy")?,
        reason: row.get("reason")?,
        approved: row.get("approved")?,
        micros: row.get("micros").map(i64::unsigned_abs)?,
        steps: row.json("steps")?,
    })
}
