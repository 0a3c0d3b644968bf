//! Queries on the audit trail, and the loops that verify and prune it.

use std::time::Duration;

use checkrein_model::{Decision, Timestamp};

use super::cell::{Cell, ToCell, cells};
use super::db::{Access, Db, Dialect, PAGE_BYTES};
use super::prune::{self, Stale};
use super::verify::Walk;
use super::{SqlStore, audit, chain};
use crate::{AuditEntry, Link, Pruned, Result, Trail, TrailPage, TrailQuery, Verification};

/// Between batches that write, so that other processes get their turn.
const PAUSE: Duration = Duration::from_millis(20);

#[async_trait::async_trait]
impl Trail for SqlStore {
    async fn trail(&self, query: TrailQuery) -> Result<TrailPage> {
        self.run(Access::LongRead, move |db| page(db, &query)).await
    }

    async fn denials(
        &self,
        owner: Option<String>,
        since: Timestamp,
    ) -> Result<Vec<(Option<String>, u64)>> {
        let sql = "SELECT policy, count(*) AS count FROM audit WHERE decision = 'DENY' AND decision != 'ALLOW'
                   AND at_ms + 0 >= ?1 AND (owner = ?2 OR ?2 IS NULL) GROUP BY policy ORDER BY count(*) DESC";
        self.run(Access::LongRead, move |db| {
            db.all(sql, cells![since, owner], |row| Ok((row.get("policy")?, row.get("count")?)))
        })
        .await
    }

    async fn verify_trail(&self, expected: Option<Link>) -> Result<Verification> {
        let expected = expected.filter(|link| *link != Link::default());
        let mut walk = Walk { expected, ..Walk::default() };
        while !walk.is_over {
            walk = self.run(Access::LongRead, |db| walk.advance(db)).await?;
        }
        Ok(walk.found)
    }

    async fn prune(&self, cut: Timestamp) -> Result<Pruned> {
        let (last, mut records) = (self.run(Access::Read, chain::ends).await?.head.id, 0);
        while let count @ 1.. =
            self.run(Access::LongWrite, move |db| prune::records(db, cut, last)).await?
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

impl SqlStore {
    async fn clear(&self, stale: Stale, cut: Timestamp) -> Result<usize> {
        let mut count = 0;
        loop {
            let rows = self.run(Access::LongRead, move |db| stale.find(db, cut)).await?;
            if rows.is_empty() {
                return Ok(count);
            }
            count += self.run(Access::LongWrite, move |db| stale.delete(db, cut, &rows)).await?;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

fn page(db: &dyn Db, query: &TrailQuery) -> Result<TrailPage> {
    let ((sql, values), mut page, mut bytes) =
        (statement(query, db.dialect()), TrailPage::default(), 0);
    db.each(&sql, &values, &mut |row| {
        if page.entries.len() >= query.limit as usize || bytes >= PAGE_BYTES {
            page.next = page.entries.last().map(|entry| entry.link.id);
            return Ok(false);
        }
        bytes += chain::size(row)?;
        page.entries.push(AuditEntry { link: chain::stored(row)?, record: audit::read(row)? });
        Ok(true)
    })?;
    Ok(page)
}

/// Every index yields rows in the order of their ids, so nothing is sorted.
pub fn statement<'a>(query: &'a TrailQuery, dialect: Dialect) -> (String, Vec<Cell<'a>>) {
    let decision = |objects: bool| {
        let decision = query.decision.filter(|decision| (*decision != Decision::Allow) == objects);
        decision.map(Decision::name)
    };
    // The narrowest comes first. SQLite has no statistics, so `+` keeps it off the other indexes.
    let (unindexed, by_time) = match dialect {
        Dialect::Sqlite => ("+", "INDEXED BY audit_by_time"),
        Dialect::Postgres => ("", ""),
    };
    let equalities = [
        ("session = ?", query.session.as_deref()),
        ("policy = ?", query.policy.as_deref()),
        ("decision = ? AND decision != 'ALLOW'", decision(true)),
        ("owner = ?", query.owner.as_deref()),
        ("\"user\" = ?", query.user.as_deref()),
        ("phase = ?", query.phase.as_deref()),
        ("decision = ?", decision(false)),
    ];
    let (mut sql, mut values) = (String::from("SELECT * FROM audit WHERE true"), Vec::new());
    let mut add = |clause: &str, value: Cell<'a>| {
        values.push(value);
        sql += &clause.replace('?', &format!("?{}", values.len()));
    };
    for (index, (condition, value)) in
        equalities.into_iter().filter_map(|(it, value)| Some((it, value?))).enumerate()
    {
        add(&format!(" AND {}{condition}", if index == 0 { "" } else { unindexed }), value.cell());
    }
    // Times are only roughly in the order of ids, so the index of times gives the bounds.
    for (moment, test, bound) in
        [(&query.since, ">=", ">= (SELECT min"), (&query.until, "<", "<= (SELECT max")]
    {
        let clause = format!(
            " AND {unindexed}at_ms {test} ? AND id {bound}(id) FROM audit {by_time} WHERE at_ms {test} ?)"
        );
        moment.iter().for_each(|moment| add(&clause, moment.cell()));
    }
    let (beyond, order) = if query.newest_first { ("<", "DESC") } else { (">", "ASC") };
    query.after.iter().for_each(|after| add(&format!(" AND id {beyond} ?"), after.cell()));
    let charted = if query.charted {
        r#" AND (phase = 'llm_response' OR steps LIKE '%"gauges":%')"#
    } else {
        ""
    };
    add(
        &format!("{charted} ORDER BY id {order} LIMIT ?"),
        Cell::Integer(i64::from(query.limit) + 1),
    );
    (sql, values)
}
