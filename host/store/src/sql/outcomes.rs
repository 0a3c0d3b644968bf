//! Counting denials, questions and answers for a report.

use std::collections::HashMap;
use std::ops::Range;

use checkrein_model::{Decision, Json};

use super::cell::{Row, cells};
use super::db::Db;
use super::viewer;
use crate::{ApprovalAnswer, ApprovalStatus, Outcomes, Result, SpendLine, Viewer};

/// Holds for the questions and denials in `audit`, in the words of the index that has them by session.
pub const OBJECTIONS: &str = "decision IN ('ASK', 'DENY') AND phase != 'change'";
const DAY_MS: i64 = 86_400_000;

pub async fn count(
    db: &Db,
    viewer: Option<&Viewer>,
    days: Range<i64>,
    with_models: bool,
) -> Result<HashMap<(i64, SpendLine), Outcomes>> {
    let [since, until] = [days.start, days.end].map(|day| day.saturating_mul(DAY_MS));
    let mut values = cells![since, until].to_vec();
    let sees = viewer::sees(viewer, ["it.\"user\"", "it.team"], &mut values);
    let select = |columns: &str, table: &str, condition: &str| {
        format!(
            r#"SELECT it.at_ms, it."user", it.team, sessions.agent, sessions.workspace, {columns}
               FROM {table} AS it LEFT JOIN sessions ON sessions.id = it.session
               WHERE {condition} AND it.at_ms + 0 >= ?1 AND it.at_ms + 0 < ?2 AND {sees}"#
        )
    };
    let mut counts = HashMap::<_, Outcomes>::new();

    let columns = if with_models { "decision, event" } else { "decision" };
    let objects = format!("{OBJECTIONS} AND decision != 'ALLOW'");
    db.each(&select(columns, "audit", &objects), &values, &mut |row| {
        let event = with_models.then(|| row.get::<Json>("event")).transpose()?;
        let outcomes = counts.entry(place(row, event.as_ref().and_then(model_of))?).or_default();
        match row.get::<String>("decision")? == Decision::Ask.name() {
            true => outcomes.questions += 1,
            false => outcomes.denials += 1,
        }
        Ok(true)
    })
    .await?;

    db.each(&select("answer, model", "approvals", "answer IS NOT NULL"), &values, &mut |row| {
        let model = row.get::<Option<String>>("model")?.filter(|_| with_models);
        let outcomes = counts.entry(place(row, model)?).or_default();
        match row.json("answer")? {
            ApprovalAnswer { status: ApprovalStatus::Accepted, .. } => outcomes.approved += 1,
            ApprovalAnswer { status: ApprovalStatus::Declined, by_agent: false, .. } => {
                outcomes.declined += 1
            }
            _ => {}
        }
        Ok(true)
    })
    .await?;
    Ok(counts)
}

fn model_of(event: &Json) -> Option<String> {
    ["data", "context"].into_iter().find_map(|part| event.node().at(&[part, "model"])?.string())
}

fn place(row: &dyn Row, model: Option<String>) -> Result<(i64, SpendLine)> {
    let line = SpendLine {
        user: row.get("user")?,
        model,
        team: row.get("team")?,
        agent: row.get("agent")?,
        project: row.get("workspace")?,
    };
    Ok((row.get::<i64>("at_ms")?.div_euclid(DAY_MS), line.shortened()))
}
