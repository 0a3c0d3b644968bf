//! The `users` table.

use checkrein_model::{Json, Timestamp, folded};

use super::cell::{Row, cells, unreadable};
use super::db::{Access, Db};
use super::directory::{ENDINGS_LOCK, KEYS_LOCK, clear_ended};
use super::{SqlStore, journal};
use crate::{ApprovalAnswer, ApprovalStatus, AuditRecord, Removal, Result, UserRecord, Users};

const FIND: &str = "SELECT * FROM users WHERE folded = ?1";
const ADD: &str =
    "INSERT INTO users (folded, name, at_ms) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";

#[async_trait::async_trait]
impl Users for SqlStore {
    async fn adopt_users(&self) -> Result<()> {
        let sql = r#"SELECT "user", min(at_ms) AS first FROM tokens WHERE NOT EXISTS (SELECT 1 FROM users)
                     GROUP BY "user" ORDER BY first"#;
        let found: Vec<(String, Timestamp)> = self
            .run(Access::LongRead, async move |db| {
                db.all(sql, &[], |row| Ok((row.get("user")?, row.get("first")?))).await
            })
            .await?;
        if found.is_empty() {
            return Ok(());
        }
        self.run(Access::LongWrite, async move |db| {
            db.lock(KEYS_LOCK).await?;
            for (name, at) in found {
                db.run(ADD, cells![folded(&name), name, at]).await?;
            }
            Ok(())
        })
        .await
    }

    async fn user(&self, name: String) -> Result<Option<UserRecord>> {
        self.run(Access::Read, async move |db| db.first(FIND, cells![folded(&name)], read).await)
            .await
    }

    async fn users(&self) -> Result<Vec<UserRecord>> {
        let sql = "SELECT * FROM users ORDER BY folded";
        self.run(Access::LongRead, async move |db| db.all(sql, &[], read).await).await
    }

    async fn admit_user(&self, name: String, change: AuditRecord) -> Result<UserRecord> {
        self.run(Access::Write, async move |db| {
            let user = enter(&db, &name, change.at).await?;
            if user.removed.is_none() {
                return Ok(user);
            }
            let sql = "UPDATE users SET removed_ms = NULL, subject = NULL WHERE folded = ?1";
            db.run(sql, cells![folded(&name)]).await?;
            journal::append(&db, &change).await?;
            Ok(UserRecord { removed: None, subject: None, ..user })
        })
        .await
    }

    async fn bind_user(&self, name: String, subject: String) -> Result<UserRecord> {
        let now = self.clock.now();
        self.run(Access::Write, async move |db| {
            let user = enter(&db, &name, now).await?;
            let sql = "UPDATE users SET subject = ?2 WHERE folded = ?1 AND subject IS NULL";
            db.run(sql, cells![folded(&name), subject]).await?;
            Ok(UserRecord { subject: user.subject.or(Some(subject)), ..user })
        })
        .await
    }

    async fn remove_user(&self, name: String, change: AuditRecord) -> Result<Removal> {
        self.run_synced(async move |db| {
            let (at, mut removal) = (change.at, Removal::default());
            db.lock(KEYS_LOCK).await?;
            db.lock(ENDINGS_LOCK).await?;
            enter(&db, &name, at).await?;
            let sql = "UPDATE users SET removed_ms = ?2 WHERE folded = ?1";
            db.run(sql, cells![folded(&name), at]).await?;
            // The released format let one person have keys under several spellings.
            let sql = r#"SELECT "user" FROM tokens WHERE session IS NULL UNION SELECT "user" FROM sessions"#;
            let mut spellings: Vec<String> = db.all(sql, &[], |row| row.get("user")).await?;
            spellings.retain(|spelling| folded(spelling) == folded(&name));
            for spelling in spellings {
                end_all_of(&db, &spelling, at, &mut removal).await?;
            }
            journal::append(&db, &change).await.map(|()| removal)
        })
        .await
    }
}

/// A user, who is added if they are new. Nobody else changes them until the transaction ends.
pub async fn enter(db: &Db, name: &str, at: Timestamp) -> Result<UserRecord> {
    let key = folded(name);
    db.lock(&format!("user:{key}")).await?;
    db.run(ADD, cells![key, name, at]).await?;
    db.first(FIND, cells![key], read).await?.ok_or_else(|| unreadable("name"))
}

async fn end_all_of(db: &Db, user: &str, at: Timestamp, removal: &mut Removal) -> Result<()> {
    let sql =
        r#"DELETE FROM sign_ins WHERE key_digest IN (SELECT digest FROM tokens WHERE "user" = ?1)"#;
    db.run(sql, cells![user]).await?;
    let sql = r#"UPDATE tokens SET revoked_ms = ?2 WHERE "user" = ?1 AND session IS NULL AND revoked_ms IS NULL"#;
    removal.keys += db.execute(sql, cells![user, at]).await?;
    // An admin may have opened sessions for others, whose tokens they have seen.
    let sql = r#"UPDATE tokens SET revoked_ms = ?2
                 WHERE issuer IN (SELECT id FROM tokens WHERE "user" = ?1) AND revoked_ms IS NULL"#;
    db.run(sql, cells![user, at]).await?;

    let sql =
        r#"UPDATE sessions SET ended_ms = ?2 WHERE "user" = ?1 AND ended_ms IS NULL RETURNING id"#;
    let ended = db.all(sql, cells![user, at], |row| row.get("id")).await?;
    clear_ended(db, &ended, at).await?;
    removal.sessions.extend(ended);

    let withdrawn = Json::of(&ApprovalAnswer::by_nobody(ApprovalStatus::Withdrawn, at));
    let sql = r#"UPDATE approvals SET answer = ?2, answered_ms = ?3 WHERE "user" = ?1 AND answer IS NULL AND outcome IS NULL"#;
    removal.questions += db.execute(sql, cells![user, withdrawn, at]).await?;
    Ok(())
}

fn read(row: &dyn Row) -> Result<UserRecord> {
    Ok(UserRecord {
        name: row.get("name")?,
        at: row.get("at_ms")?,
        removed: row.get("removed_ms")?,
        subject: row.get("subject")?,
    })
}
