//! The `approvals` table.

use checkrein_model::{Json, SessionId, Timestamp};

use super::cell::{Row, cells};
use super::db::{Access, PAGE_BYTES, newest_first};
use super::{SqlStore, journal};
use crate::{
    ApprovalAnswer, ApprovalFilter, ApprovalPage, ApprovalRecord, Approvals, AuditRecord, Backlog,
    Page, Result,
};

#[async_trait::async_trait]
impl Approvals for SqlStore {
    async fn add_approval(&self, approval: ApprovalRecord) -> Result<()> {
        let ApprovalRecord { id, session, user, shown, private, at, expires, .. } = approval;
        let sealed = private.map(|private| self.key.seal(&private));
        self.run(Access::LongWrite, async move |db| {
            let holder = shown.held.then(|| db.holder()).transpose()?;
            let sql = "INSERT INTO approvals VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, NULL, NULL, ?8)";
            db.run(sql, cells![id, session, user, Json::of(&shown), sealed, at, expires, holder])
                .await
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
        let sql = format!(
            r#"SELECT id, session, "user", shown, at_ms, expires_ms, answer, outcome FROM approvals
               WHERE ("user" = ?3 OR ?3 IS NULL) AND (session = ?4 OR ?4 IS NULL) AND {status} AND {}"#,
            newest_first("approvals")
        );
        self.run(Access::LongRead, async move |db| {
            let (mut found, mut bytes) = (ApprovalPage::default(), 0);
            db.each(
                &sql,
                cells![page.after, page.limit.saturating_add(1), filter.user, filter.session],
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
            let sql = "UPDATE approvals SET answer = ?1 WHERE id = ?2 AND answer IS NULL";
            let answered = db.execute(sql, cells![Json::of(&answer), id]).await? == 1;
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

    async fn conclude_approval(&self, id: String, outcome: Json) -> Result<()> {
        let sql =
            "UPDATE approvals SET outcome = ?1, sealed = NULL WHERE id = ?2 AND outcome IS NULL";
        self.run(Access::Write, async move |db| db.run(sql, cells![outcome, id]).await).await
    }
}

fn read(row: &dyn Row) -> Result<ApprovalRecord> {
    Ok(ApprovalRecord {
        id: row.get("id")?,
        session: row.get("session")?,
        user: row.get("user")?,
        shown: row.json("shown")?,
        private: None,
        at: row.get("at_ms")?,
        expires: row.get("expires_ms")?,
        answer: row.json("answer")?,
        outcome: row.get("outcome")?,
    })
}
