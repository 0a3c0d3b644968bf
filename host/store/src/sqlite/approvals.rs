//! The `approvals` table.

use checkrein_model::{SessionId, Timestamp};
use rusqlite::{OptionalExtension, Row, named_params, params};
use serde_json::{Value, json};

use super::column::{Columns, newest_first};
use super::{SqliteStore, audit};
use crate::{
    ApprovalAnswer, ApprovalFilter, ApprovalPage, ApprovalRecord, Approvals, AuditRecord, Backlog,
    Page, Result,
};

const PAGE_BYTES: usize = 16 << 20;

#[async_trait::async_trait]
impl Approvals for SqliteStore {
    async fn add_approval(&self, approval: ApprovalRecord) -> Result<()> {
        let ApprovalRecord { id, session, user, shown, private, at, expires, .. } = approval;
        let sealed = private.map(|private| self.key.seal(&private));
        self.with(move |db| {
            let (shown, at, expires) =
                (json!(shown).to_string(), at.as_millisecond(), expires.as_millisecond());
            db.prepare_cached("INSERT INTO approvals VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL)")?
                .execute(params![id, session.as_str(), user, shown, sealed, at, expires])
                .map(drop)
        })
        .await
    }

    async fn approval(&self, id: String) -> Result<Option<ApprovalRecord>> {
        let whole = |row: &Row<'_>| Ok((read(row)?, row.get::<_, Option<Vec<u8>>>("sealed")?));
        let sql = "SELECT * FROM approvals WHERE id = ?";
        let found =
            self.with(move |db| db.prepare_cached(sql)?.query_row([id], whole).optional()).await?;
        // Without its key a question can still be read and closed, though not acted on.
        let open = |sealed: Vec<u8>| self.key.open(&sealed).ok();
        Ok(found.map(|(approval, sealed)| ApprovalRecord {
            private: sealed.and_then(open),
            ..approval
        }))
    }

    async fn approvals(&self, filter: ApprovalFilter, page: Page) -> Result<ApprovalPage> {
        let sql = format!(
            "SELECT id, session, user, shown, at_ms, expires_ms, answer, outcome
             FROM approvals WHERE (:user IS NULL OR user = :user)
             AND (:session IS NULL OR session = :session)
             AND (:pending IS NULL OR (answer IS NULL) = :pending) AND {}",
            newest_first("approvals")
        );
        self.with(move |db| {
            let values = named_params! {
                ":user": filter.user,
                ":session": filter.session.as_ref().map(SessionId::as_str),
                ":pending": filter.pending,
                ":after": page.after,
                ":limit": page.limit.saturating_add(1),
            };
            let mut statement = db.prepare_cached(&sql)?;
            let (mut rows, mut records, mut bytes) = (statement.query(values)?, Vec::new(), 0);
            while let Some(row) = rows.next()? {
                if bytes >= PAGE_BYTES || records.len() == page.limit as usize {
                    return Ok(ApprovalPage { records, has_more: true });
                }
                bytes += row.get_ref("shown")?.as_bytes()?.len();
                records.push(read(row)?);
            }
            Ok(ApprovalPage { records, has_more: false })
        })
        .await
    }

    async fn approval_backlog(&self, session: Option<SessionId>) -> Result<Backlog> {
        let sql = "SELECT count(*), total(octet_length(shown)) FROM approvals
                   WHERE outcome IS NULL AND answer IS NULL AND (?1 IS NULL OR session = ?1)";
        let backlog =
            |row: &Row<'_>| Ok(Backlog { count: row.get(0)?, bytes: row.get::<_, f64>(1)? as u64 });
        self.with(move |db| {
            db.prepare_cached(sql)?.query_row([session.as_ref().map(SessionId::as_str)], backlog)
        })
        .await
    }

    async fn due_approvals(&self, now: Timestamp) -> Result<Vec<String>> {
        let sql = "SELECT id FROM approvals WHERE outcome IS NULL AND (answer IS NOT NULL OR expires_ms <= ?)";
        self.with(move |db| {
            db.prepare_cached(sql)?.query_map([now.as_millisecond()], |row| row.get(0))?.collect()
        })
        .await
    }

    async fn answer_approval(
        &self,
        id: String,
        answer: ApprovalAnswer,
        change: Option<AuditRecord>,
    ) -> Result<bool> {
        self.atomically(move |db, _, _| {
            let sql = "UPDATE approvals SET answer = ? WHERE id = ? AND answer IS NULL";
            let answered = db.execute(sql, [json!(answer).to_string(), id])? == 1;
            change.iter().filter(|_| answered).try_for_each(|change| audit::append(db, change))?;
            Ok(answered)
        })
        .await
    }

    async fn conclude_approval(&self, id: String, outcome: Value) -> Result<()> {
        let sql =
            "UPDATE approvals SET outcome = ?, sealed = NULL WHERE id = ? AND outcome IS NULL";
        self.with(move |db| db.execute(sql, [outcome.to_string(), id]).map(drop)).await
    }
}

fn read(row: &Row<'_>) -> rusqlite::Result<ApprovalRecord> {
    Ok(ApprovalRecord {
        id: row.get("id")?,
        session: row.session("session")?,
        user: row.get("user")?,
        shown: row.json("shown")?,
        private: None,
        at: row.time("at_ms")?,
        expires: row.time("expires_ms")?,
        answer: row.maybe_json("answer")?,
        outcome: row.maybe_json("outcome")?,
    })
}
