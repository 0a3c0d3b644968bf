//! The `audit` table.

use checkrein_model::{Decision, SessionId};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};

use super::chain;
use super::column::{Columns, unreadable};
use crate::AuditRecord;

/// Must run in a transaction that writes, so that no other process extends the same head.
pub fn append(db: &Connection, record: &AuditRecord) -> Result<()> {
    let owner = match record.phase.as_str() {
        AuditRecord::CHANGE => db
            .prepare_cached("SELECT user FROM sessions WHERE id = ?")?
            .query_row([&record.session], |row| row.get(0))
            .optional()?,
        _ => Some(record.user.clone()),
    };
    let event = record.event.to_string();
    let steps = serde_json::to_string(&record.steps).map_err(unreadable)?;
    chain::extend(
        db,
        [
            ValueRef::Integer(record.at.as_millisecond()),
            record.session.as_str().into(),
            record.user.as_str().into(),
            record.agent.as_deref().into(),
            record.phase.as_str().into(),
            event.as_str().into(),
            record.digest.as_str().into(),
            record.decision.name().into(),
            record.policy.as_deref().into(),
            record.reason.as_deref().into(),
            ValueRef::Integer(record.approved.into()),
            ValueRef::Integer(record.micros as i64),
            steps.as_str().into(),
            owner.as_deref().into(),
        ],
    )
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

pub fn read(row: &Row<'_>) -> Result<AuditRecord> {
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
