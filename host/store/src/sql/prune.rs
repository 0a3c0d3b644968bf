//! Removing what is older than the retention allows, a batch at a time.

use checkrein_model::Timestamp;
use serde_json::{Value, json};

use super::cell::cells;
use super::db::{Db, Dialect};
use super::{chain, journal, outbox};
use crate::{AuditRecord, Link, Result};

const BATCH_ROWS: usize = 500;
const BATCH_BYTES: usize = 4 << 20;
const ACTION: &str = "audit.pruned";
/// The `user` of a pruning's record.
const BY: &str = "retention";

/// A table whose rows outlive their use.
#[derive(Clone, Copy)]
pub struct PrunableTable {
    pub table: &'static str,
    /// Holds for a row that ended before `?1`. `ANSWERED` is the time in an approval's answer.
    condition: &'static str,
}

pub const APPROVALS: PrunableTable = PrunableTable {
    table: "approvals",
    condition: "outcome IS NOT NULL AND at_ms < ?1 AND coalesce(ANSWERED * 1000, expires_ms) < ?1",
};
pub const MEMOS: PrunableTable = PrunableTable {
    table: "memos",
    condition: "session IN (SELECT id FROM sessions WHERE ended_ms < ?1)",
};
pub const ORIGINALS: PrunableTable = PrunableTable {
    table: "originals",
    condition: "tree IN (SELECT id FROM sessions WHERE ended_ms < ?1)",
};

impl PrunableTable {
    fn condition(self, dialect: Dialect) -> String {
        self.condition.replace(
            "ANSWERED",
            match dialect {
                Dialect::Sqlite => "unixepoch(answer ->> 'at', 'subsec')",
                Dialect::Postgres => "extract(epoch FROM (answer::json ->> 'at')::timestamptz)",
            },
        )
    }

    /// A batch of rows. The search may be long, so it is apart from the deletion.
    pub async fn find(self, db: &Db, cut: Timestamp) -> Result<Vec<i64>> {
        let sql = format!(
            "SELECT rowid AS number FROM {} WHERE {} LIMIT {BATCH_ROWS}",
            self.table,
            self.condition(db.dialect())
        );
        db.all(&sql, cells![cut], |row| row.get("number")).await
    }

    /// Each row is tested again, since its number may have gone to a new one.
    pub async fn delete(self, db: &Db, cut: Timestamp, rows: &[i64]) -> Result<usize> {
        let table = self.table;
        let sql =
            format!("DELETE FROM {table} WHERE rowid = ?2 AND {}", self.condition(db.dialect()));
        let mut deleted = 0;
        for row in rows {
            deleted += db.execute(&sql, cells![cut, row]).await?;
        }
        if deleted > 0 {
            let data = json!({"before": cut, "rows": deleted});
            journal::append(db, &AuditRecord::change(BY, None, &format!("{table}.pruned"), data))
                .await?;
        }
        Ok(deleted)
    }
}

/// Removes a batch from the start of the chain, no further than the record `last` or the export, and moves the
/// anchor. A break within the batch is noted in the pruning's record, so that it leaves a trace.
pub async fn records(db: &Db, cut: Timestamp, last: i64) -> Result<usize> {
    db.lock(chain::LOCK).await?;
    let export = outbox::export(db).await?;
    let last = if export.is_on { last.min(export.last) } else { last };
    let (mut anchor, mut broken_at, mut count, mut bytes) =
        (chain::ends(db).await?.anchor, None, 0, 0);
    let sql = format!("SELECT * FROM audit WHERE id <= ?1 ORDER BY id LIMIT {BATCH_ROWS}");
    db.each(&sql, cells![last], &mut |row| {
        if row.get::<i64>("at_ms")? >= cut.as_millisecond() {
            return Ok(false);
        }
        let link = chain::stored(row)?;
        if link != chain::follow(&anchor, row)? {
            broken_at.get_or_insert(link.id);
        }
        (anchor, count, bytes) = (link, count + 1, bytes + chain::size(row)?);
        Ok(bytes < BATCH_BYTES)
    })
    .await?;
    if count > 0 {
        db.run("DELETE FROM audit WHERE id <= ?1", cells![anchor.id]).await?;
        let data = json!({"before": cut, "rows": count, "anchor": anchor.to_string(), "broken_at": broken_at});
        let mut entry = Vec::new();
        journal::encode(&mut entry, &AuditRecord::change(BY, None, ACTION, data), None);
        chain::extend(db, journal::decode(&entry)?).await?;
        let sql = "UPDATE audit_chain SET anchor_id = ?1, anchor_hash = ?2, pruning = head_id";
        db.run(sql, cells![anchor.id, anchor.hash]).await?;
    }
    Ok(count)
}

/// The anchor that an event names, if it is a pruning's.
pub fn anchor_in(event: &str) -> Option<Link> {
    let event: Value = serde_json::from_str(event).ok()?;
    event["data"]["anchor"].as_str().filter(|_| event["action"] == ACTION)?.parse().ok()
}
