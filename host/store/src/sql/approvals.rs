//! The `approvals` table.

use checkrein_model::{Json, SessionId, Timestamp};

use super::cell::{Row, cells};
use super::db::{Access, PAGE_BYTES};
use super::{SqlStore, journal, outbox, viewer};
use crate::{
    ApprovalAnswer, ApprovalFilter, ApprovalPage, ApprovalRecord, Approvals, AuditRecord, Backlog,
    Delivery, Page, Result,
};

#[async_trait::async_trait]
impl Approvals for SqlStore {
    async fn add_approval(
        &self,
        approval: ApprovalRecord,
        delivery: Option<Delivery>,
    ) -> Result<()> {
        let ApprovalRecord { id, session, user, team, model, shown, private, at, expires, .. } =
            approval;
        let sealed = private.map(|private| self.key.seal(&private));
        let approvers = shown.answer_rule.approvers.as_ref().map(|it| it.tags().concat());
        self.run(Access::LongWrite, async move |db| {
            let (holder, shown) = (shown.held.then(|| db.holder()).transpose()?, Json::of(&shown));
            let sql = r#"INSERT INTO approvals (id, session, "user", shown, sealed, at_ms, expires_ms, holder, team, model, approvers)
                         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"#;
            db.run(sql, cells![id, session, user, shown, sealed, at, expires, holder, team, model, approvers]).await?;
            outbox::add(&db, delivery).await
        })
        .await
    }

    async fn approval(&self, id: String) -> Result<Option<ApprovalRecord>> {
        let whole = |row: &dyn Row| Ok((read(row)?, row.get::<Option<Vec<u8>>>("sealed")?));
        let found = self
            .run(Access::LongRead, async move |db| {
                db.first("SELECT * FROM approvals WHERE id = ?1", cells![id], whole).await
            })
            .await?;
        // Without its key a question can still be read and closed, though not acted on.
        let open = |sealed: Vec<u8>| self.key.open(&sealed).ok();
        Ok(found.map(|(approval, sealed)| ApprovalRecord {
            private: sealed.and_then(open),
            ..approval
        }))
    }

    async fn approvals(&self, filter: ApprovalFilter, page: Page) -> Result<ApprovalPage> {
        let status = match filter.pending {
            Some(true) => "answer IS NULL AND outcome IS NULL",
            Some(false) => "answer IS NOT NULL",
            None => "true",
        };
        let (beyond, order) = if filter.oldest_first { (">", "ASC") } else { ("<", "DESC") };
        let keys: &[&str] =
            if filter.pending == Some(false) { &["answered_ms", "rowid"] } else { &["rowid"] };
        let (place, order) = (keys.join(", "), keys.join(&format!(" {order}, ")) + " " + order);
        self.run(Access::LongRead, async move |db| {
            let limit = page.limit.saturating_add(1);
            let mut values = cells![page.after, limit, filter.session].to_vec();
            let sql = format!(
                r#"SELECT id, session, "user", team, model, shown, at_ms, expires_ms, answer, outcome FROM approvals
                   WHERE {} AND (session = ?3 OR ?3 IS NULL) AND {status}
                   AND (({place}) {beyond} (SELECT {place} FROM approvals WHERE id = ?1) OR ?1 IS NULL)
                   ORDER BY {order} LIMIT ?2"#,
                viewer::sees_approval(filter.viewer.as_ref(), &mut values),
            );
            let (mut found, mut bytes) = (ApprovalPage::default(), 0);
            db.each(
                &sql,
                &values,
                &mut |row| {
                    found.has_more =
                        bytes >= PAGE_BYTES || found.records.len() == page.limit as usize;
                    if !found.has_more {
                        bytes += row.length("shown")?;
                        found.records.push(read(row)?);
                    }
                    Ok(!found.has_more)
                },
            )
            .await?;
            Ok(found)
        })
        .await
    }

    async fn approval_backlog(&self, session: Option<SessionId>) -> Result<Backlog> {
        let sql = "SELECT count(*) AS count, coalesce(sum(octet_length(shown)), 0) AS bytes FROM approvals
                   WHERE outcome IS NULL AND answer IS NULL AND (session = ?1 OR ?1 IS NULL)";
        let backlog = |row: &dyn Row| {
            Ok(Backlog { count: row.get::<u64>("count")? as u32, bytes: row.get("bytes")? })
        };
        Ok(self
            .run(Access::Read, async move |db| db.first(sql, cells![session], backlog).await)
            .await?
            .unwrap_or_default())
    }

    async fn due_approvals(&self, now: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT id FROM approvals WHERE outcome IS NULL AND (answer IS NOT NULL OR expires_ms <= ?1)";
        self.run(Access::Read, async move |db| db.all(sql, cells![now], |row| row.get("id")).await)
            .await
    }

    async fn answer_approval(
        &self,
        id: String,
        answer: ApprovalAnswer,
        change: Option<AuditRecord>,
    ) -> Result<bool> {
        let is_persons = change.is_some();
        let answered = self.run(Access::Write, async move |db| {
            let sql = "UPDATE approvals SET answer = ?1, answered_ms = ?3 WHERE id = ?2 AND answer IS NULL";
            let answered = db.execute(sql, cells![Json::of(&answer), id, answer.at]).await? == 1;
            if let Some(change) = change.filter(|_| answered) {
                journal::append(&db, &change).await?;
            }
            Ok(answered)
        });
        self.synced_if(is_persons, answered.await).await
    }

    async fn claim_approval(&self, id: String) -> Result<bool> {
        self.run(Access::Write, async move |db| {
            db.lock(&format!("approval:{id}")).await?;
            let holder = db
                .first("SELECT holder FROM approvals WHERE id = ?1", cells![id], |row| {
                    row.get::<Option<String>>("holder")
                })
                .await?;
            let own = db.holder()?;
            let is_free = match holder.flatten().filter(|it| it != own) {
                Some(other) => db.has_died(&other).await?,
                None => true,
            };
            if is_free {
                db.run("UPDATE approvals SET holder = ?1 WHERE id = ?2", cells![own, id]).await?;
            }
            Ok(is_free)
        })
        .await
    }

    async fn conclude_approval(
        &self,
        id: String,
        outcome: Json,
        change: Option<AuditRecord>,
    ) -> Result<()> {
        let sql =
            "UPDATE approvals SET outcome = ?1, sealed = NULL WHERE id = ?2 AND outcome IS NULL";
        self.run(Access::Write, async move |db| {
            let concluded = db.execute(sql, cells![outcome, id]).await? == 1;
            match change.filter(|_| concluded) {
                Some(change) => journal::append(&db, &change).await,
                None => Ok(()),
            }
        })
        .await
    }
}

fn read(row: &dyn Row) -> Result<ApprovalRecord> {
    Ok(ApprovalRecord {
        id: row.get("id")?,
        session: row.get("session")?,
        user: row.get("user")?,
        team: row.get("team")?,
        model: row.get("model")?,
        shown: row.json("shown")?,
        private: None,
        at: row.get("at_ms")?,
        expires: row.get("expires_ms")?,
        answer: row.json("answer")?,
        outcome: row.get("outcome")?,
    })
}
