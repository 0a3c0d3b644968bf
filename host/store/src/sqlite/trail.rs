//! Queries on the audit trail, and the loops that verify and prune it.

use std::time::Duration;

use checkrein_model::{Decision, Timestamp};
use rusqlite::types::Value;
use rusqlite::{Connection, params_from_iter};

use super::prune::{self, Stale};
use super::verify::Walk;
use super::{SqliteStore, audit, chain};
use crate::{AuditEntry, Link, Pruned, Result, Trail, TrailPage, TrailQuery, Verification};

/// A page ends with the record that takes it past this.
const PAGE_BYTES: usize = 16 << 20;
/// Between batches that write, so that other processes get their turn.
const PAUSE: Duration = Duration::from_millis(20);

#[async_trait::async_trait]
impl Trail for SqliteStore {
    async fn trail(&self, query: TrailQuery) -> Result<TrailPage> {
        self.reading(move |db| page(db, &query)).await
    }

    async fn verify_trail(&self, expected: Option<Link>) -> Result<Verification> {
        let expected = expected.filter(|link| *link != Link::default());
        let mut walk = Walk { expected, ..Walk::default() };
        while !walk.is_over {
            walk = self.reading(|db| walk.advance(db)).await?;
        }
        Ok(walk.found)
    }

    async fn prune(&self, cut: Timestamp) -> Result<Pruned> {
        let (last, mut records) = (self.with(chain::ends).await?.head.id, 0);
        while let count @ 1.. =
            self.atomically(move |db, _, _| Ok(prune::records(db, cut, last)?)).await?
        {
            records += count;
            tokio::time::sleep(PAUSE).await;
        }
        Ok(Pruned {
            records,
            approvals: self.clear(prune::APPROVALS, cut).await?,
            leftovers: self.clear(prune::MEMOS, cut).await?
                + self.clear(prune::ORIGINALS, cut).await?,
        })
    }
}

impl SqliteStore {
    async fn clear(&self, stale: Stale, cut: Timestamp) -> Result<usize> {
        let mut count = 0;
        loop {
            let rows = self.reading(move |db| stale.find(db, cut)).await?;
            if rows.is_empty() {
                return Ok(count);
            }
            count += self.atomically(move |db, _, _| Ok(stale.delete(db, cut, &rows)?)).await?;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

fn page(db: &Connection, query: &TrailQuery) -> rusqlite::Result<TrailPage> {
    let (sql, values) = statement(query);
    let mut statement = db.prepare(&sql)?;
    let mut rows = statement.query(params_from_iter(values))?;
    let (mut page, mut bytes) = (TrailPage::default(), 0);
    while let Some(row) = rows.next()? {
        if page.entries.len() >= query.limit as usize || bytes >= PAGE_BYTES {
            page.next = page.entries.last().map(|entry| entry.link.id);
            break;
        }
        bytes += chain::size(row)?;
        page.entries.push(AuditEntry { link: chain::stored(row)?, record: audit::read(row)? });
    }
    Ok(page)
}

/// Every index yields rows in the order of their ids, so nothing is sorted.
pub fn statement(query: &TrailQuery) -> (String, Vec<Value>) {
    let decision = |objects: bool| {
        let decision = query.decision.filter(|decision| (*decision != Decision::Allow) == objects);
        decision.map(Decision::name)
    };
    // The narrowest comes first. SQLite has no statistics, so `+` keeps it off the other indexes.
    let equalities = [
        ("session = ?", query.session.as_deref()),
        ("policy = ?", query.policy.as_deref()),
        ("decision = ? AND decision != 'ALLOW'", decision(true)),
        ("owner = ?", query.owner.as_deref()),
        ("user = ?", query.user.as_deref()),
        ("phase = ?", query.phase.as_deref()),
        ("decision = ?", decision(false)),
    ];
    let (mut sql, mut values) = (String::from("SELECT * FROM audit WHERE true"), Vec::new());
    for (condition, value) in equalities {
        if let Some(value) = value {
            sql += &format!(" AND {}{condition}", if values.is_empty() { "" } else { "+" });
            values.push(Value::Text(value.into()));
        }
    }
    // Times are only roughly in the order of ids, so the index of times gives the bounds.
    for (moment, test, bound) in
        [(query.since, ">=", ">= (SELECT min"), (query.until, "<", "<= (SELECT max")]
    {
        if let Some(moment) = moment {
            sql += &format!(
                " AND +at_ms {test} ? AND id {bound}(id) FROM audit INDEXED BY audit_by_time WHERE at_ms {test} ?)"
            );
            values.extend([moment.as_millisecond(); 2].map(Value::Integer));
        }
    }
    let (beyond, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
    if let Some(after) = query.after {
        sql += &format!(" AND id {beyond} ?");
        values.push(Value::Integer(after));
    }
    (format!("{sql} ORDER BY id {order}"), values)
}
