//! The `audit` table.

use checkrein_model::{Decision, SessionId};

use super::cell::{Row, cells, unreadable};
use super::db::Db;
use super::steps;
use crate::{AuditRecord, RecordKind, Result};

/// A record whose steps are still as they are stored.
pub type UnexpandedRecord = (AuditRecord, Vec<steps::StoredStep>);

pub async fn recent_calls(db: &Db, session: &SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
    let sql = "SELECT * FROM audit WHERE session = ?1 AND phase = 'tool_call' AND decision != 'ASK'
               ORDER BY id DESC LIMIT ?2";
    let calls = db.all(sql, cells![session, limit], read).await?;
    steps::expand(db, calls.into_iter().rev().collect()).await
}

pub fn read(row: &dyn Row) -> Result<UnexpandedRecord> {
    let decision: String = row.get("decision")?;
    let record = AuditRecord {
        at: row.get("at_ms")?,
        session: row.get("session")?,
        user: row.get("user")?,
        team: row.get("team")?,
        agent: row.get("agent")?,
        phase: RecordKind::named(&row.get::<String>("phase")?)
            .ok_or_else(|| unreadable("phase"))?,
        event: row.get("event")?,
        digest: row.get("digest")?,
        decision: serde_json::from_value::<Decision>(decision.into())
            .map_err(|_| unreadable("decision"))?,
        policy: row.get("policy")?,
        reason: row.get("reason")?,
        approved: row.get("approved")?,
        micros: row.get("micros")?,
        steps: Vec::new(),
    };
    Ok((record, row.json("steps")?))
}
