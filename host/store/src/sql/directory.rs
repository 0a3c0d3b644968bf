//! The `sessions`, `tokens` and `sign_ins` tables.

use checkrein_model::{Decision, Digest, SessionId, Timestamp};

use super::cell::{Row, ToCell, cells, unreadable};
use super::db::{Access, Db, newest_first};
use super::outcomes::OBJECTIONS;
use super::{SqlStore, journal, revisions, rules, users, viewer};
use crate::{
    AuditRecord, Directory, Page, PolicyRecord, Result, Role, SessionFilter, SessionRecord,
    StoreError, Subject, TokenRecord,
};

/// Whoever changes many keys in one transaction takes the lock of this name, so that two cannot deadlock.
pub const KEYS_LOCK: &str = "keys";
/// Whoever ends or reopens sessions takes the lock of this name.
pub const ENDINGS_LOCK: &str = "endings";

#[async_trait::async_trait]
impl Directory for SqlStore {
    async fn create_session(
        &self,
        session: SessionRecord,
        policies: Vec<PolicyRecord>,
    ) -> Result<bool> {
        let has_policies = !policies.is_empty();
        let created = self.run(Access::Write, async move |db| {
            let SessionRecord { id, parent, user, alias, team, agent, workspace, own_loop, at, .. } = session;
            let sql = "INSERT INTO sessions (id, parent, \"user\", agent, workspace, at_ms, alias, own_loop, team)
                       VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9) ON CONFLICT DO NOTHING";
            let created = db.execute(sql, cells![id, parent, user, agent, workspace, at, alias, own_loop, team]).await? == 1;
            if created {
                rules::insert(&db, Some(&id), &policies).await?;
            }
            Ok(created)
        });
        self.synced_if(has_policies, created.await).await
    }

    async fn reopen_session(
        &self,
        session: SessionRecord,
        policies: Vec<PolicyRecord>,
        change: AuditRecord,
    ) -> Result<bool> {
        let SessionRecord { id, own_loop, .. } = session;
        let sql = "UPDATE sessions SET ended_ms = NULL, own_loop = ?2 WHERE id = ?1 AND ended_ms IS NOT NULL";
        self.run_synced(async move |db| {
            db.lock(ENDINGS_LOCK).await?;
            let reopened = db.execute(sql, cells![id, own_loop]).await? == 1;
            if reopened {
                revisions::raise(&db, &Subject::Session(id.clone())).await?;
                rules::insert(&db, Some(&id), &policies).await?;
                journal::append(&db, &change).await?;
            }
            Ok(reopened)
        })
        .await
    }

    async fn session(&self, id: SessionId) -> Result<Option<SessionRecord>> {
        self.run(Access::Read, async move |db| {
            db.first("SELECT * FROM sessions WHERE id = ?1", cells![id], session).await
        })
        .await
    }

    async fn session_named(&self, user: String, alias: String) -> Result<Option<SessionId>> {
        let sql = r#"SELECT id FROM sessions WHERE "user" = ?1 AND alias = ?2 ORDER BY rowid DESC LIMIT 1"#;
        self.run(Access::Read, async move |db| {
            db.first(sql, cells![user, alias], |row| row.get("id")).await
        })
        .await
    }

    async fn sessions(&self, filter: SessionFilter, page: Page) -> Result<Vec<SessionRecord>> {
        if filter.objection.is_some() {
            self.database.catch_up().await?;
        }
        self.run(Access::LongRead, async move |db| {
            let SessionFilter { viewer, user, team, agent, parent, since, until, has_ended, objection } = &filter;
            let mut values = cells![page.after, page.limit].to_vec();
            let mut sql = viewer::sees(viewer.as_ref(), ["\"user\"", "team"], &mut values);
            let objects = format!("EXISTS (SELECT 1 FROM audit WHERE session = sessions.id AND {OBJECTIONS} AND decision = ?)");
            let objection = objection.map(Decision::name);
            for (condition, value) in [
                ("\"user\" = ?", user.as_ref().map(ToCell::cell)),
                ("team = ?", team.as_ref().map(ToCell::cell)),
                ("agent = ?", agent.as_ref().map(ToCell::cell)),
                ("parent = ?", parent.as_ref().map(ToCell::cell)),
                ("at_ms >= ?", since.as_ref().map(ToCell::cell)),
                ("at_ms < ?", until.as_ref().map(ToCell::cell)),
                (&objects, objection.map(ToCell::cell)),
            ] {
                let Some(value) = value else { continue };
                values.push(value);
                sql += &format!(" AND {}", condition.replace('?', &format!("?{}", values.len())));
            }
            sql.extend(has_ended.map(|it| if it { " AND ended_ms IS NOT NULL" } else { " AND ended_ms IS NULL" }));
            let sql = format!("SELECT * FROM sessions WHERE {sql} AND {}", newest_first("sessions"));
            db.all(&sql, &values, session).await
        })
        .await
    }

    async fn open_sessions(&self, user: String) -> Result<u64> {
        let sql =
            r#"SELECT count(*) AS count FROM sessions WHERE "user" = ?1 AND ended_ms IS NULL"#;
        let count = self.run(Access::LongRead, async move |db| {
            db.first(sql, cells![user], |row| row.get("count")).await
        });
        Ok(count.await?.unwrap_or(0))
    }

    async fn end_session(&self, id: SessionId, change: AuditRecord) -> Result<Vec<SessionId>> {
        let sql = "WITH RECURSIVE tree (id) AS (
                       SELECT CAST(?1 AS TEXT) UNION SELECT sessions.id FROM sessions JOIN tree ON parent = tree.id
                   )
                   UPDATE sessions SET ended_ms = ?2 WHERE id IN (SELECT id FROM tree) AND ended_ms IS NULL RETURNING id";
        self.run_synced(async move |db| {
            db.lock(ENDINGS_LOCK).await?;
            let ended: Vec<SessionId> =
                db.all(sql, cells![id, change.at], |row| row.get("id")).await?;
            clear_ended(&db, &ended, change.at).await?;
            if !ended.is_empty() {
                journal::append(&db, &change).await?;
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
        let is_key = change.is_some();
        let added = self.run(Access::Write, async move |db| {
            let TokenRecord { id, role, user, session, issuer, name, at, expires, .. } = token;
            if users::enter(&db, &user, at).await?.removed.is_some() {
                return Err(StoreError::Revoked);
            }
            let sql = r#"INSERT INTO tokens (id, digest, role, "user", session, issuer, name, at_ms, expires_ms)
                         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)"#;
            db.run(sql, cells![id, digest.hex(), role.name(), user, session, issuer, name, at, expires])
                .await?;
            match change {
                Some(change) => journal::append(&db, &change).await,
                None => Ok(()),
            }
        });
        self.synced_if(is_key, added.await).await
    }

    async fn token(&self, digest: Digest) -> Result<Option<TokenRecord>> {
        let sql = "SELECT * FROM tokens WHERE digest = ?1 AND revoked_ms IS NULL AND (expires_ms IS NULL OR expires_ms > ?2)";
        let now = self.clock.now();
        self.run(Access::Read, async move |db| {
            db.first(sql, cells![digest.hex(), now], token).await
        })
        .await
    }

    async fn keys(&self, page: Page) -> Result<Vec<TokenRecord>> {
        let sql =
            format!("SELECT * FROM tokens WHERE session IS NULL AND {}", newest_first("tokens"));
        self.run(Access::LongRead, async move |db| {
            db.all(&sql, cells![page.after, page.limit], token).await
        })
        .await
    }

    async fn note_uses(&self, uses: Vec<(String, Timestamp)>) -> Result<()> {
        let sql = "UPDATE tokens SET used_ms = ?2 WHERE id = ?1 AND coalesce(used_ms, 0) < ?2";
        self.run(Access::LongWrite, async move |db| {
            db.lock(KEYS_LOCK).await?;
            for (id, at) in uses {
                db.run(sql, cells![id, at]).await?;
            }
            Ok(())
        })
        .await
    }

    async fn revoke_token(&self, id: String, change: AuditRecord) -> Result<Option<TokenRecord>> {
        self.run_synced(async move |db| {
            let sql = "WITH RECURSIVE made (id) AS (
                           SELECT CAST(?2 AS TEXT) UNION SELECT tokens.id FROM tokens JOIN made ON issuer = made.id
                       )
                       UPDATE tokens SET revoked_ms = ?1 WHERE id IN (SELECT id FROM made) AND revoked_ms IS NULL";
            db.lock(KEYS_LOCK).await?;
            if db.execute(sql, cells![change.at, id]).await? > 0 {
                journal::append(&db, &change).await?;
            }
            db.first("SELECT * FROM tokens WHERE id = ?1", cells![id], token).await
        })
        .await
    }

    async fn sign_in(&self, digest: Digest, key: Digest, expires: Timestamp) -> Result<()> {
        let now = self.clock.now();
        self.run(Access::Write, async move |db| {
            db.run("DELETE FROM sign_ins WHERE expires_ms <= ?1", cells![now]).await?;
            db.run(
                "INSERT INTO sign_ins VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                cells![digest.hex(), key.hex(), expires],
            )
            .await
        })
        .await
    }

    async fn signed_in(&self, digest: Digest) -> Result<Option<Digest>> {
        let sql = "SELECT key_digest FROM sign_ins WHERE digest = ?1 AND expires_ms > ?2";
        let now = self.clock.now();
        let key = |row: &dyn Row| row.get::<Digest>("key_digest");
        self.run(Access::Read, async move |db| db.first(sql, cells![digest.hex(), now], key).await)
            .await
    }

    async fn sign_out(&self, digest: Digest) -> Result<bool> {
        self.run_synced(async move |db| {
            Ok(db.execute("DELETE FROM sign_ins WHERE digest = ?1", cells![digest.hex()]).await?
                > 0)
        })
        .await
    }
}

/// Takes away the policies and tokens of sessions that have just been ended.
pub async fn clear_ended(db: &Db, ended: &[SessionId], at: Timestamp) -> Result<()> {
    for id in ended {
        revisions::raise(db, &Subject::Session(id.clone())).await?;
        db.run("DELETE FROM policies WHERE session = ?1", cells![id]).await?;
        db.run("UPDATE tokens SET revoked_ms = ?1 WHERE session = ?2", cells![at, id]).await?;
    }
    Ok(())
}

fn session(row: &dyn Row) -> Result<SessionRecord> {
    Ok(SessionRecord {
        id: row.get("id")?,
        parent: row.get("parent")?,
        user: row.get("user")?,
        alias: row.get("alias")?,
        team: row.get("team")?,
        agent: row.get("agent")?,
        workspace: row.get("workspace")?,
        own_loop: row.get("own_loop")?,
        at: row.get("at_ms")?,
        ended: row.get("ended_ms")?,
    })
}

fn token(row: &dyn Row) -> Result<TokenRecord> {
    let role: String = row.get("role")?;
    Ok(TokenRecord {
        id: row.get("id")?,
        role: Role::ALL
            .into_iter()
            .find(|known| known.name() == role)
            .ok_or_else(|| unreadable("role"))?,
        user: row.get("user")?,
        session: row.get("session")?,
        issuer: row.get("issuer")?,
        name: row.get("name")?,
        at: row.get("at_ms")?,
        revoked: row.get("revoked_ms")?,
        expires: row.get("expires_ms")?,
        used: row.get("used_ms")?,
    })
}
