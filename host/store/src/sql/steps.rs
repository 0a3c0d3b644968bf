//! A record's `steps`, and the `step_sources` table.
//!
//! A policy's name, level, handler and digest are most of a step, and the same each time. So a stored
//! step names them by an id. Steps that were written in format 6 on SQLite, or format 1 on PostgreSQL,
//! hold them in full.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet};
use std::ops::Not;
use std::sync::Arc;

use checkrein_model::{Gauge, Json, Level};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::audit::UnexpandedRecord;
use super::cell::{cells, unreadable};
use super::db::Db;
use crate::{AuditRecord, Result, Step, StepSource, StepVerdict};

#[derive(Serialize)]
struct WrittenStep<'a> {
    by: &'a str,
    verdict: StepVerdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    exchanges: &'a [Value],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    gauges: &'a [Gauge],
    #[serde(skip_serializing_if = "Option::is_none")]
    standing_approval: Option<&'a str>,
    #[serde(skip_serializing_if = "Not::not")]
    shadow: bool,
    micros: u64,
}

#[derive(Deserialize)]
pub struct StoredStep {
    pub by: Option<String>,
    #[serde(flatten)]
    source: Option<Arc<StepSource>>,
    verdict: StepVerdict,
    reason: Option<String>,
    #[serde(default)]
    exchanges: Vec<Value>,
    #[serde(default)]
    gauges: Vec<Gauge>,
    standing_approval: Option<String>,
    #[serde(default)]
    shadow: bool,
    micros: u64,
}

pub fn write(steps: &[Step]) -> Vec<u8> {
    let written = steps.iter().map(|step| WrittenStep {
        by: step.source.id(),
        verdict: step.verdict,
        reason: step.reason.as_deref(),
        exchanges: &step.exchanges,
        gauges: &step.gauges,
        standing_approval: step.standing_approval.as_deref(),
        shadow: step.shadow,
        micros: step.micros,
    });
    let mut json = Vec::with_capacity(steps.len() * 96);
    serde_json::to_writer(&mut json, &written.collect::<Vec<_>>()).expect("a step is plain data");
    json
}

pub async fn keep_sources(db: &Db, sources: &[Arc<StepSource>]) -> Result<()> {
    let sql = "INSERT INTO step_sources VALUES (?1, ?2) ON CONFLICT DO NOTHING";
    db.lock("step sources").await?;
    for source in sources {
        db.run(sql, cells![source.id(), Json::of(source)]).await?;
    }
    Ok(())
}

/// The ids of the sources that are as they were stored.
pub async fn sound_sources(db: &Db) -> Result<HashSet<String>> {
    let all = db.all("SELECT * FROM step_sources", &[], |row| {
        let id: String = row.get("id")?;
        Ok((StepSource::id_of(&row.get::<String>("source")?) == id).then_some(id))
    });
    Ok(all.await?.into_iter().flatten().collect())
}

/// Gives each record its steps. A source that has been removed is shown as its id.
pub async fn expand(db: &Db, records: Vec<UnexpandedRecord>) -> Result<Vec<AuditRecord>> {
    let (mut sources, mut expanded) = (HashMap::new(), Vec::new());
    for (mut record, steps) in records {
        for step in steps {
            let StoredStep {
                by,
                source,
                verdict,
                reason,
                exchanges,
                gauges,
                standing_approval,
                shadow,
                micros,
            } = step;
            let source = match by.map(|id| sources.entry(id)) {
                None => source.ok_or_else(|| unreadable("steps"))?,
                Some(Entry::Occupied(known)) => Arc::clone(known.get()),
                Some(Entry::Vacant(new)) => {
                    let (id, sql) = (new.key(), "SELECT source FROM step_sources WHERE id = ?1");
                    let found = db.first(sql, cells![id], |row| row.json("source")).await?;
                    let found = found
                        .unwrap_or_else(|| StepSource::new(id, Level::Server, "", String::new()));
                    Arc::clone(new.insert(found))
                }
            };
            record.steps.push(Step {
                source,
                verdict,
                reason,
                exchanges,
                gauges,
                standing_approval,
                shadow,
                micros,
            });
        }
        expanded.push(record);
    }
    Ok(expanded)
}
