//! The store, on SQLite or PostgreSQL. Each other file here has the statements of one table.

mod approvals;
mod audit;
mod cell;
mod chain;
mod db;
mod directory;
mod holds;
mod key_mark;
mod modules;
mod originals;
mod postgres;
mod prune;
mod revisions;
mod rulebook;
mod slots;
mod spend;
mod sqlite;
mod state;
#[cfg(test)]
mod tests;
mod trail;
mod transfer;
mod verify;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use checkrein_model::{Decision, Digest, Masked, Money, Secret, SessionId, Usage};

use self::cell::cells;
use self::db::{Access, Db};
use self::postgres::Postgres;
use self::sqlite::Sqlite;
use crate::{
    AuditRecord, Charge, Commit, DataKey, DaySpend, HoldRequest, Result, Room, SlotRequest,
    StateKey, Store, StoreError, Stored, Subject,
};

/// A [`Store`] in a SQL database.
pub struct SqlStore {
    database: Database,
    key: DataKey,
}

enum Database {
    Sqlite(Sqlite),
    Postgres(Arc<Postgres>),
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    let done = tokio::task::spawn_blocking(work).await;
    done.map_err(|error| StoreError::Database(error.to_string()))?
}

impl SqlStore {
    /// Opens or creates a SQLite file. With `sync`, each commit also survives a power cut.
    pub fn open(path: &Path, sync: bool, key: DataKey) -> Result<Self> {
        Ok(Self { database: Database::Sqlite(Sqlite::open(path, sync, None)?), key })
    }

    /// The same, but a store that was written with another key is refused, and left in its format.
    pub fn open_checked(path: &Path, sync: bool, key: DataKey) -> Result<Self> {
        Ok(Self { database: Database::Sqlite(Sqlite::open(path, sync, Some(&key))?), key })
    }

    /// A database in memory, which ends with the process.
    pub fn in_memory() -> Result<Self> {
        Ok(Self {
            database: Database::Sqlite(Sqlite::private(":memory:")?),
            key: DataKey::random(),
        })
    }

    /// The same, but what outgrows the cache goes to a private file that has no name.
    pub fn scratch() -> Result<Self> {
        Ok(Self { database: Database::Sqlite(Sqlite::private("")?), key: DataKey::random() })
    }

    /// Connects to PostgreSQL, and creates the tables if they are not there.
    pub async fn connect(url: &Secret, key: DataKey) -> Result<Self> {
        Ok(Self { database: Database::Postgres(Postgres::open(url).await?), key })
    }

    /// Fails if the store was written with another data key, with which no masked value could be read.
    pub async fn check_key(&self) -> Result<()> {
        let key = self.key.clone();
        self.run(Access::Write, move |db| key_mark::check(db, &key)).await
    }

    async fn run<T: Send + 'static>(
        &self,
        access: Access,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        match &self.database {
            Database::Sqlite(database) => database.run(access, work).await,
            Database::Postgres(database) => database.run(access, work).await,
        }
    }
}

#[async_trait::async_trait]
impl Store for SqlStore {
    fn is_shared(&self) -> bool {
        matches!(self.database, Database::Postgres(_))
    }

    async fn revisions(&self, subjects: Vec<Subject>) -> Result<Vec<i64>> {
        self.run(Access::Read, move |db| revisions::read(db, &subjects)).await
    }

    async fn read(&self, at: StateKey) -> Result<Option<Stored>> {
        let key = self.key.clone();
        self.run(Access::Read, move |db| state::read(db, &key, &at)).await
    }

    async fn state_bytes(&self, owner: String, holder: String) -> Result<u64> {
        self.run(Access::Read, move |db| state::bytes(db, &owner, &holder)).await
    }

    async fn commit(&self, commit: Commit) -> Result<bool> {
        let key = self.key.clone();
        self.run(Access::Write, move |db| {
            // Another process may have ended it.
            let ended = "SELECT 1 FROM sessions WHERE id = ?1 AND ended_ms IS NOT NULL";
            if commit.record.decision != Decision::Deny
                && db.first(ended, cells![commit.record.session], |_| Ok(()))?.is_some()
            {
                return Err(StoreError::Ended);
            }
            for (at, value) in &commit.reads {
                if state::read(db, &key, at)? != *value {
                    return Ok(false);
                }
            }
            commit.writes.into_iter().try_for_each(|write| state::write(db, &key, write))?;
            audit::append(db, &commit.record)?;
            Ok(true)
        })
        .await
    }

    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
        self.run(Access::Read, move |db| audit::recent_calls(db, &session, limit)).await
    }

    async fn charge(&self, Charge { accounts, day, usage, hold }: Charge) -> Result<()> {
        self.run(Access::Write, move |db| {
            hold.iter().try_for_each(|id| holds::release(db, id))?;
            accounts.iter().try_for_each(|account| spend::add(db, account, day, usage))
        })
        .await
    }

    async fn hold(&self, hold: HoldRequest) -> Result<Option<Vec<Room>>> {
        self.run(Access::Write, move |db| holds::take(db, &hold)).await
    }

    async fn held(&self, account: String) -> Result<Money> {
        self.run(Access::Read, move |db| holds::held(db, &account)).await
    }

    async fn take_slot(&self, slot: SlotRequest) -> Result<bool> {
        self.run(Access::Write, move |db| slots::take(db, &slot)).await
    }

    async fn free_slot(&self, id: String) -> Result<()> {
        self.run(Access::Write, move |db| slots::free(db, &id)).await
    }

    fn secret(&self, purpose: &str) -> Secret {
        Secret::new(self.key.derive(&format!("secret:{purpose}")).hex())
    }

    async fn originals(&self, tree: SessionId) -> Result<HashMap<String, Masked>> {
        let key = self.key.clone();
        self.run(Access::LongRead, move |db| originals::all(db, &key, &tree)).await
    }

    async fn keep_originals(&self, tree: SessionId, values: HashMap<String, Masked>) -> Result<()> {
        let key = self.key.clone();
        self.run(Access::LongWrite, move |db| {
            values
                .iter()
                .try_for_each(|(tag, value)| originals::keep(db, &key, &tree, tag, value))?;
            revisions::raise(db, &Subject::Vault(tree))
        })
        .await
    }

    async fn spent(&self, account: String, since_day: i64) -> Result<Usage> {
        self.run(Access::Read, move |db| spend::since(db, &account, since_day)).await
    }

    async fn spend_by_day(&self, prefix: String, since_day: i64) -> Result<Vec<DaySpend>> {
        self.run(Access::LongRead, move |db| spend::by_day(db, &prefix, since_day)).await
    }

    async fn recall(&self, session: SessionId, key: Digest) -> Result<Option<String>> {
        let sql = "SELECT value FROM memos WHERE session = ?1 AND key = ?2";
        self.run(Access::Read, move |db| {
            db.first(sql, cells![session, key.hex()], |row| row.get("value"))
        })
        .await
    }

    async fn remember(&self, session: SessionId, key: Digest, value: String) -> Result<()> {
        let sql = "INSERT INTO memos VALUES (?1, ?2, ?3) ON CONFLICT (session, key) DO UPDATE SET value = ?3";
        self.run(Access::Write, move |db| db.run(sql, cells![session, key.hex(), value])).await
    }
}
