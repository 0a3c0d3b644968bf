//! Queries on the audit trail, and the loops that verify and prune it.

use std::collections::HashMap;
use std::ops::Range;
use std::time::Duration;

use checkrein_model::{Decision, Timestamp};

use super::cell::{Cell, ToCell, cells};
use super::db::{Access, Db, Dialect, PAGE_BYTES};
use super::prune::{self, PrunableTable};
use super::verify::Verifier;
use super::{SqlStore, audit, chain, outcomes, steps, viewer};
use crate::{
    AuditEntry, Link, Outcomes, Pruned, Result, SpendLine, Trail, TrailPage, TrailQuery,
    Verification, Viewer,
};

/// The pause between batches that write, so that other processes can write too.
const PAUSE: Duration = Duration::from_millis(20);

#[async_trait::async_trait]
impl Trail for SqlStore {
    async fn trail(&self, query: TrailQuery) -> Result<TrailPage> {
        self.database.catch_up().await?;
        self.run(Access::LongRead, async move |db| page(&db, &query).await).await
    }

    async fn last_record(&self) -> Result<i64> {
        self.database.catch_up().await?;
        Ok(self.run(Access::Read, async move |db| chain::ends(&db).await).await?.head.id)
    }

    async fn denials_in(&self, sessions: Vec<String>) -> Result<Vec<u64>> {
        self.database.catch_up().await?;
        let sql = format!(
            "SELECT count(*) AS count FROM audit WHERE session = ?1 AND {} AND decision = 'DENY'",
            outcomes::OBJECTIONS
        );
        self.run(Access::LongRead, async move |db| {
            let mut counts = Vec::new();
            for session in sessions {
                counts.push(
                    db.first(&sql, cells![session], |row| row.get("count")).await?.unwrap_or(0),
                );
            }
            Ok(counts)
        })
        .await
    }

    async fn denials(
        &self,
        viewer: Option<Viewer>,
        since: Timestamp,
    ) -> Result<Vec<(Option<String>, u64)>> {
        self.database.catch_up().await?;
        self.run(Access::LongRead, async move |db| {
            let mut values = cells![since].to_vec();
            let sql = format!(
                "SELECT policy, count(*) AS count FROM audit WHERE decision = 'DENY' AND decision != 'ALLOW'
                 AND phase != 'change' AND at_ms + 0 >= ?1 AND {} GROUP BY policy ORDER BY count(*) DESC",
                viewer::sees(viewer.as_ref(), ["owner", "team"], &mut values)
            );
            db.all(&sql, &values, |row| Ok((row.get("policy")?, row.get("count")?))).await
        })
        .await
    }

    async fn outcomes(
        &self,
        viewer: Option<Viewer>,
        days: Range<i64>,
        with_models: bool,
    ) -> Result<HashMap<(i64, SpendLine), Outcomes>> {
        self.database.catch_up().await?;
        self.run(Access::LongRead, async move |db| {
            outcomes::count(&db, viewer.as_ref(), days, with_models).await
        })
        .await
    }

    async fn verify_trail(&self, expected: Option<Link>) -> Result<Verification> {
        self.database.catch_up().await?;
        let expected = expected.filter(|link| *link != Link::default());
        let mut verifier = Verifier { expected, ..Verifier::default() };
        while !verifier.is_over {
            verifier =
                self.run(Access::LongRead, async move |db| verifier.advance(&db).await).await?;
        }
        Ok(verifier.found)
    }

    async fn prune(&self, cut: Timestamp) -> Result<Pruned> {
        let (last, mut records) = (self.last_record().await?, 0);
        while let count @ 1.. = self
            .run(Access::LongWrite, async move |db| prune::records(&db, cut, last).await)
            .await?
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
    async fn clear(&self, table: PrunableTable, cut: Timestamp) -> Result<usize> {
        let mut count = 0;
        loop {
            let rows =
                self.run(Access::LongRead, async move |db| table.find(&db, cut).await).await?;
            if rows.is_empty() {
                return Ok(count);
            }
            count += self
                .run(Access::LongWrite, async move |db| table.delete(&db, cut, &rows).await)
                .await?;
            tokio::time::sleep(PAUSE).await;
        }
    }
}

async fn page(db: &Db, query: &TrailQuery) -> Result<TrailPage> {
    let (sql, values) = statement(query, db.dialect());
    let (mut links, mut records, mut next, mut bytes) = (Vec::<Link>::new(), Vec::new(), None, 0);
    db.each(&sql, &values, &mut |row| {
        if links.len() >= query.limit as usize || bytes >= PAGE_BYTES {
            next = links.last().map(|link| link.id);
            return Ok(false);
        }
        bytes += chain::size(row)?;
        links.push(chain::stored(row)?);
        records.push(audit::read(row)?);
        Ok(true)
    })
    .await?;
    let entries = links.into_iter().zip(steps::expand(db, records).await?);
    Ok(TrailPage {
        entries: entries.map(|(link, record)| AuditEntry { link, record }).collect(),
        next,
    })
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
    let (manager, member) = match &query.viewer {
        Some(viewer) if viewer.leads.is_empty() => (None, Some(viewer)),
        viewer => (viewer.as_ref(), None),
    };
    let own = member.map(|viewer| viewer.user.as_str());
    // Records of changes are left out, or a declined question would count as two denials.
    let objects = match query.phase {
        Some(_) => "decision = ? AND decision != 'ALLOW'",
        None => "decision = ? AND decision != 'ALLOW' AND phase != 'change'",
    };
    let equalities = [
        ("session = ?", query.session.as_deref()),
        ("policy = ?", query.policy.as_deref()),
        (objects, decision(true)),
        ("owner = ?", own),
        ("team = ?", query.team.as_deref()),
        ("\"user\" = ?", query.user.as_deref()),
        ("phase = ?", query.phase.map(|kind| kind.name())),
        ("decision = ?", decision(false)),
    ];
    let start = match (query.shadowed, dialect) {
        (false, _) => "WHERE true",
        (true, Dialect::Sqlite) => {
            r#"INDEXED BY audit_in_shadow WHERE steps LIKE '%"shadow":true%'"#
        }
        (true, Dialect::Postgres) => r#"WHERE steps LIKE '%"shadow":true%'"#,
    };
    let (mut sql, mut values) = (format!("SELECT * FROM audit {start}"), Vec::new());
    if manager.is_some() {
        sql += &format!(" AND {}", viewer::sees(manager, ["owner", "team"], &mut values));
    }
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
        let mut clause = format!(" AND {unindexed}at_ms {test} ?");
        if !query.shadowed {
            clause += &format!(" AND id {bound}(id) FROM audit {by_time} WHERE at_ms {test} ?)");
        }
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
