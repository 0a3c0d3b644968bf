//! The `sessions` and `tokens` tables.

use checkrein_model::{Digest, SessionId};
use rusqlite::{OptionalExtension, Row, named_params, params};

use super::column::{Columns, newest_first, unreadable};
use super::{SqliteStore, audit, rulebook};
use crate::{AuditRecord, Directory, Page, PolicyRecord, Result, Role, SessionRecord, TokenRecord};

#[async_trait::async_trait]
impl Directory for SqliteStore {
    async fn create_session(
        &self,
        session: SessionRecord,
        policies: Vec<PolicyRecord>,
    ) -> Result<bool> {
        self.atomically(move |db, _, _| {
            let SessionRecord { id, parent, user, alias, agent, workspace, at, .. } = session;
            let parent = parent.as_ref().map(SessionId::as_str);
            let row =
                params![id.as_str(), parent, user, agent, workspace, at.as_millisecond(), alias];
            let sql =
                "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO NOTHING";
            let created = db.prepare_cached(sql)?.execute(row)? == 1;
            if created {
                rulebook::insert(db, Some(&id), &policies)?;
            }
            Ok(created)
        })
        .await
    }

    async fn session(&self, id: SessionId) -> Result<Option<SessionRecord>> {
        let sql = "SELECT * FROM sessions WHERE id = ?";
        self.with(move |db| db.prepare_cached(sql)?.query_row([id.as_str()], session).optional())
            .await
    }

    async fn session_named(&self, user: String, alias: String) -> Result<Option<SessionId>> {
        let sql =
            "SELECT id FROM sessions WHERE user = ? AND alias = ? ORDER BY rowid DESC LIMIT 1";
        self.with(move |db| {
            db.prepare_cached(sql)?.query_row([user, alias], |row| row.session("id")).optional()
        })
        .await
    }

    async fn sessions(&self, user: Option<String>, page: Page) -> Result<Vec<SessionRecord>> {
        let sql = format!(
            "SELECT * FROM sessions WHERE (:user IS NULL OR user = :user) AND {}",
            newest_first("sessions")
        );
        self.with(move |db| {
            let values = named_params! {":user": user, ":after": page.after, ":limit": page.limit};
            db.prepare_cached(&sql)?.query_map(values, session)?.collect()
        })
        .await
    }

    async fn end_session(&self, id: SessionId, change: AuditRecord) -> Result<Vec<SessionId>> {
        let sql = "WITH RECURSIVE tree (id) AS (
                       SELECT ?1 UNION SELECT sessions.id FROM sessions JOIN tree ON parent = tree.id
                   )
                   UPDATE sessions SET ended_ms = ?2 WHERE id IN tree AND ended_ms IS NULL RETURNING id";
        self.atomically(move |db, _, _| {
            let now = change.at.as_millisecond();
            let ended: Vec<SessionId> = db
                .prepare_cached(sql)?
                .query_map(params![id.as_str(), now], |row| row.session("id"))?
                .collect::<rusqlite::Result<_>>()?;
            for id in &ended {
                db.execute("DELETE FROM policies WHERE session = ?", [id.as_str()])?;
                db.execute(
                    "UPDATE tokens SET revoked_ms = ? WHERE session = ?",
                    params![now, id.as_str()],
                )?;
            }
            if !ended.is_empty() {
                audit::append(db, &change)?;
            }
            Ok(ended)
        })
        .await
    }

    async fn add_token(
        &self,
        digest: Digest,
        token: TokenRecord,
        change: Option<AuditRecord>,
    ) -> Result<()> {
        self.atomically(move |db, _, _| {
            let TokenRecord { id, role, user, session, issuer, name, at, .. } = token;
            let session = session.as_ref().map(SessionId::as_str);
            db.prepare_cached("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?, ?, ?, NULL)")?
                .execute(params![
                    id,
                    digest.hex(),
                    role.name(),
                    user,
                    session,
                    issuer,
                    name,
                    at.as_millisecond()
                ])?;
            Ok(change.iter().try_for_each(|change| audit::append(db, change))?)
        })
        .await
    }

    async fn token(&self, digest: Digest) -> Result<Option<TokenRecord>> {
        let sql = "SELECT * FROM tokens WHERE digest = ? AND revoked_ms IS NULL";
        self.with(move |db| db.prepare_cached(sql)?.query_row([digest.hex()], token).optional())
            .await
    }

    async fn keys(&self, page: Page) -> Result<Vec<TokenRecord>> {
        let sql =
            format!("SELECT * FROM tokens WHERE session IS NULL AND {}", newest_first("tokens"));
        self.with(move |db| {
            let values = named_params! {":after": page.after, ":limit": page.limit};
            db.prepare_cached(&sql)?.query_map(values, token)?.collect()
        })
        .await
    }

    async fn revoke_token(&self, id: String, change: AuditRecord) -> Result<Option<TokenRecord>> {
        self.atomically(move |db, _, _| {
            let sql = "UPDATE tokens SET revoked_ms = ?1 WHERE (id = ?2 OR issuer = ?2) AND revoked_ms IS NULL";
            if db.execute(sql, params![change.at.as_millisecond(), id])? > 0 {
                audit::append(db, &change)?;
            }
            Ok(db.query_row("SELECT * FROM tokens WHERE id = ?", [id], token).optional()?)
        })
        .await
    }
}

fn session(row: &Row<'_>) -> rusqlite::Result<SessionRecord> {
    Ok(SessionRecord {
        id: row.session("id")?,
        parent: row.maybe_session("parent")?,
        user: row.get("user")?,
        alias: row.get("alias")?,
        agent: row.get("agent")?,
        workspace: row.get("workspace")?,
        at: row.time("at_ms")?,
        ended: row.maybe_time("ended_ms")?,
    })
}

fn token(row: &Row<'_>) -> rusqlite::Result<TokenRecord> {
    let role: String = row.get("role")?;
    let role = Role::ALL.into_iter().find(|known| known.name() == role);
    Ok(TokenRecord {
        id: row.get("id")?,
        role: role.ok_or_else(|| unreadable("a token has a role that is not known"))?,
        user: row.get("user")?,
        session: row.maybe_session("session")?,
        issuer: row.get("issuer")?,
        name: row.get("name")?,
        at: row.time("at_ms")?,
        revoked: row.maybe_time("revoked_ms")?,
    })
}
