//! Removing what is older than the retention allows, a batch at a time.

use checkrein_model::Timestamp;
use rusqlite::{Connection, Result, params};
use serde_json::{Value, json};

use super::{audit, chain};
use crate::{AuditRecord, Link};

const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;
const ACTION: &str = "audit.pruned";
/// The `user` of a pruning's record.
const BY: &str = "retention";

/// A table whose rows outlive their use.
#[derive(Clone, Copy)]
pub struct Stale {
    pub table: &'static str,
    /// Holds for a row that ended before `?1`.
    condition: &'static str,
}

pub const APPROVALS: Stale = Stale {
    table: "approvals",
    condition: "outcome IS NOT NULL AND at_ms < ?1
                AND coalesce(unixepoch(answer ->> 'at', 'subsec') * 1000, expires_ms) < ?1",
};
pub const MEMOS: Stale =
    Stale { table: "memos", condition: "session IN (SELECT id FROM sessions WHERE ended_ms < ?1)" };
pub const ORIGINALS: Stale = Stale {
    table: "originals",
    condition: "tree IN (SELECT id FROM sessions WHERE ended_ms < ?1)",
};

impl Stale {
    /// A batch of rows. The search may be long, so it is apart from the deletion.
    pub fn find(self, db: &Connection, cut: Timestamp) -> Result<Vec<i64>> {
        let Self { table, condition } = self;
        db.prepare(&format!("SELECT rowid FROM {table} WHERE {condition} LIMIT {BATCH_ROWS}"))?
            .query_map([cut.as_millisecond()], |row| row.get(0))?
            .collect()
    }

    /// Each row is tested again, since its number may have gone to a new one.
    pub fn delete(self, db: &Connection, cut: Timestamp, rows: &[i64]) -> Result<usize> {
        let Self { table, condition } = self;
        let mut delete =
            db.prepare(&format!("DELETE FROM {table} WHERE rowid = ?2 AND {condition}"))?;
        let deleted = rows.iter().map(|row| delete.execute([cut.as_millisecond(), *row]));
        let deleted = deleted.sum::<Result<usize>>()?;
        if deleted > 0 {
            let data = json!({"before": cut, "rows": deleted});
            audit::append(db, &AuditRecord::change(BY, None, &format!("{table}.pruned"), data))?;
        }
        Ok(deleted)
    }
}

/// Removes a batch from the start of the chain, no further than the record `last`, and moves the
/// anchor. A break within the batch is noted in the pruning's record, so that it leaves a trace.
pub fn records(db: &Connection, cut: Timestamp, last: i64) -> Result<usize> {
    let (mut anchor, mut broken_at) = (chain::ends(db)?.anchor, None);
    let mut query = db.prepare("SELECT * FROM audit WHERE id <= ? ORDER BY id")?;
    let (mut rows, mut count, mut bytes) = (query.query([last])?, 0, 0);
    while count < BATCH_ROWS
        && bytes < BATCH_BYTES
        && let Some(row) = rows.next()?
        && row.get::<_, i64>("at_ms")? < cut.as_millisecond()
    {
        let link = chain::stored(row)?;
        if link != chain::follow(&anchor, row)? {
            broken_at.get_or_insert(link.id);
        }
        (anchor, count, bytes) = (link, count + 1, bytes + chain::size(row)?);
    }
    drop(rows);
    if count > 0 {
        db.execute("DELETE FROM audit WHERE id <= ?", [anchor.id])?;
        let data = json!({"before": cut, "rows": count, "anchor": anchor.to_string(), "broken_at": broken_at});
        audit::append(db, &AuditRecord::change(BY, None, ACTION, data))?;
        let sql = "UPDATE audit_chain SET anchor_id = ?, anchor_hash = ?, pruning = head_id";
        db.execute(sql, params![anchor.id, anchor.hash])?;
    }
    Ok(count)
}

/// The anchor that an event names, if it is a pruning's.
pub fn anchor_in(event: &str) -> Option<Link> {
    let event: Value = serde_json::from_str(event).ok()?;
    event["data"]["anchor"].as_str().filter(|_| event["action"] == ACTION)?.parse().ok()
}
