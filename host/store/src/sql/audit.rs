//! The `audit` table.

use checkrein_model::{Decision, SessionId};

use super::cell::{Row, cells, unreadable};
use super::chain;
use super::db::Db;
use crate::{AuditRecord, Result};

/// Must run in a transaction that writes, so that no other process extends the same head.
pub fn append(db: &dyn Db, record: &AuditRecord) -> Result<()> {
    let AuditRecord {
        at,
        session,
        user,
        agent,
        phase,
        event,
        digest,
        decision,
        policy,
        reason,
        approved,
        micros,
        steps,
    } = record;
    let owner = match phase.as_str() {
        AuditRecord::CHANGE => {
            db.first(r#"SELECT "user" FROM sessions WHERE id = ?1"#, cells![session], |row| {
                row.get("user")
            })?
        }
        _ => Some(user.clone()),
    };
    let event = serde_json::to_string(event).map_err(|_| unreadable("event"))?;
    let steps = serde_json::to_string(steps).map_err(|_| unreadable("steps"))?;
    chain::extend(
        db,
        cells![
            at,
            session,
            user,
            agent,
            phase,
            event,
            digest,
            decision.name(),
            policy,
            reason,
            approved,
            micros,
            steps,
            owner
        ],
    )
}

pub fn recent_calls(db: &dyn Db, session: &SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
    let sql = "SELECT * FROM audit WHERE session = ?1 AND phase = 'tool_call' AND decision != 'ASK'
               ORDER BY id DESC LIMIT ?2";
    let mut calls = db.all(sql, cells![session, limit], read)?;
    calls.reverse();
    Ok(calls)
}

pub fn read(row: &dyn Row) -> Result<AuditRecord> {
    let decision: String = row.get("decision")?;
    Ok(AuditRecord {
        at: row.get("at_ms")?,
        session: row.get("session")?,
        user: row.get("user")?,
        agent: row.get("agent")?,
        phase: row.get("phase")?,
        event: row.json("event")?,
        digest: row.get("digest")?,
        decision: serde_json::from_value::<Decision>(decision.into())
            .map_err(|_| unreadable("decision"))?,
        policy: row.get("policy")?,
        reason: row.get("reason")?,
        approved: row.get("approved")?,
        micros: row.get("micros")?,
        steps: row.json("steps")?,
    })
}
