//! The store on SQLite. Several processes may share one file.

mod approvals;
mod audit;
mod chain;
mod column;
mod directory;
mod holds;
mod modules;
mod originals;
mod prune;
mod rulebook;
mod spend;
mod state;
#[cfg(test)]
mod tests;
mod trail;
#[cfg(test)]
mod trail_tests;
mod verify;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use checkrein_model::{Digest, Masked, Money, Secret, SessionId, Usage};
use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior};

use self::holds::Holder;
use crate::{
    AuditRecord, Charge, Commit, DataKey, HoldRequest, Result, Room, StateKey, Store, StoreError,
    Stored,
};

/// Format `n` is reached by running the first `n` of these. A released one never changes.
const MIGRATIONS: &[&str] = &[
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    CHAINING,
    include_str!("migrations/5.sql"),
];

/// The migration after which the records that are there need their hashes.
const CHAINING: &str = include_str!("migrations/4.sql");

/// How long to wait for another process that is writing.
const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// A [`Store`] in one SQLite database.
pub struct SqliteStore {
    database: Arc<Mutex<Database>>,
    /// For long reads, which then keep no decision waiting. A database in memory cannot have one.
    reader: Option<Arc<tokio::sync::Mutex<Connection>>>,
    key: DataKey,
}

struct Database {
    connection: Connection,
    holder: Holder,
    key: DataKey,
}

impl From<rusqlite::Error> for StoreError {
    fn from(error: rusqlite::Error) -> Self {
        Self::Database(error.to_string())
    }
}

impl SqliteStore {
    /// Opens or creates a database. With `sync`, each commit also survives a power cut.
    pub fn open(path: &Path, sync: bool, key: DataKey) -> Result<Self> {
        let connection = Connection::open(path)?;
        connection.busy_timeout(BUSY_TIMEOUT)?;
        // SQLite does not wait for other processes when it changes the journal mode.
        let started = Instant::now();
        while let Err(error) = connection.pragma_update(None, "journal_mode", "WAL") {
            if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
                || started.elapsed() > BUSY_TIMEOUT
            {
                return Err(error.into());
            }
            std::thread::sleep(Duration::from_millis(5));
        }
        connection.pragma_update(None, "synchronous", if sync { "FULL" } else { "NORMAL" })?;
        let store = Self::migrated(connection, key, Some(path.with_extension("holders")))?;
        let reader = Connection::open(path)?;
        reader.busy_timeout(BUSY_TIMEOUT)?;
        Ok(Self { reader: Some(Arc::new(reader.into())), ..store })
    }

    /// A database that ends with the process.
    pub fn in_memory() -> Result<Self> {
        Self::migrated(Connection::open_in_memory()?, DataKey::random(), None)
    }

    fn migrated(
        mut connection: Connection,
        key: DataKey,
        holders: Option<PathBuf>,
    ) -> Result<Self> {
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let found = transaction
            .pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))?
            as usize;
        let known = MIGRATIONS.len();
        let missing = MIGRATIONS.get(found..).ok_or(StoreError::Newer { found, known })?;
        if !missing.is_empty() {
            missing.iter().try_for_each(|migration| transaction.execute_batch(migration))?;
            if missing.contains(&CHAINING) {
                chain::link_all(&transaction)?;
            }
            transaction.pragma_update(None, "user_version", known as u32)?;
        }
        let holder = Holder::new(holders);
        holds::charge_orphans(&transaction, &holder)?;
        transaction.commit()?;
        let database = Database { connection, holder, key: key.clone() };
        Ok(Self { database: Arc::new(Mutex::new(database)), reader: None, key })
    }

    /// Runs on a blocking thread, since a query may wait for the disk or for another process.
    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Database) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let database = Arc::clone(&self.database);
        let done = tokio::task::spawn_blocking(move || work(&mut database.lock())).await;
        done.map_err(|error| StoreError::Database(error.to_string()))?
    }

    /// Runs one statement.
    async fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|database| Ok(work(&database.connection)?)).await
    }

    /// Runs queries that may be long, on one view of the database.
    async fn reading<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T> {
        let work = |db: &Connection| work(&*db.unchecked_transaction()?);
        let Some(reader) = &self.reader else { return self.with(work).await };
        let reader = Arc::clone(reader).lock_owned().await;
        let done = tokio::task::spawn_blocking(move || work(&reader)).await;
        Ok(done.map_err(|error| StoreError::Database(error.to_string()))??)
    }

    /// Runs several statements as one.
    async fn atomically<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Connection, &DataKey, &mut Holder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.blocking(|Database { connection, holder, key }| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let result = work(&transaction, key, holder)?;
            transaction.commit()?;
            Ok(result)
        })
        .await
    }
}

#[async_trait::async_trait]
impl Store for SqliteStore {
    async fn read(&self, key: StateKey) -> Result<Option<Stored>> {
        self.blocking(move |db| state::read(&db.connection, &db.key, &key)).await
    }

    async fn state_bytes(&self, owner: String, holder: String) -> Result<u64> {
        self.with(move |db| state::bytes(db, &owner, &holder)).await
    }

    async fn commit(&self, commit: Commit) -> Result<bool> {
        self.atomically(move |db, key, _| {
            // Another process may have ended it.
            let ended = "SELECT 1 FROM sessions WHERE id = ?1 AND ended_ms IS NOT NULL";
            if commit.record.decision != checkrein_model::Decision::Deny
                && db.prepare_cached(ended)?.exists([&commit.record.session])?
            {
                return Err(StoreError::Ended);
            }
            for (at, value) in &commit.reads {
                if state::read(db, key, at)? != *value {
                    return Ok(false);
                }
            }
            commit.writes.into_iter().try_for_each(|write| state::write(db, key, write))?;
            audit::append(db, &commit.record)?;
            Ok(true)
        })
        .await
    }

    async fn audit(&self, session: SessionId) -> Result<Vec<AuditRecord>> {
        self.with(move |db| audit::all(db, &session)).await
    }

    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
        self.with(move |db| audit::recent_calls(db, &session, limit)).await
    }

    async fn charge(&self, Charge { accounts, day, usage, hold }: Charge) -> Result<()> {
        self.atomically(move |db, _, _| {
            hold.iter().try_for_each(|id| holds::release(db, id))?;
            Ok(accounts.iter().try_for_each(|account| spend::add(db, account, day, usage))?)
        })
        .await
    }

    async fn hold(&self, hold: HoldRequest) -> Result<Option<Vec<Room>>> {
        self.atomically(move |db, _, holder| {
            holder.announce()?;
            Ok(holds::take(db, holder, &hold)?)
        })
        .await
    }

    async fn held(&self, account: String) -> Result<Money> {
        self.with(move |db| holds::held(db, &account)).await
    }

    fn secret(&self, purpose: &str) -> Secret {
        Secret::new(self.key.derive(&format!("secret:{purpose}")).hex())
    }

    async fn originals(&self, tree: SessionId) -> Result<HashMap<String, Masked>> {
        self.blocking(move |db| originals::all(&db.connection, &db.key, &tree)).await
    }

    async fn keep_originals(&self, tree: SessionId, values: HashMap<String, Masked>) -> Result<()> {
        self.atomically(move |db, key, _| {
            values.iter().try_for_each(|(tag, value)| originals::keep(db, key, &tree, tag, value))
        })
        .await
    }

    async fn spent(&self, account: String, since_day: i64) -> Result<Usage> {
        self.with(move |db| spend::since(db, &account, since_day)).await
    }

    async fn recall(&self, session: SessionId, key: Digest) -> Result<Option<String>> {
        self.with(move |db| {
            let mut query =
                db.prepare_cached("SELECT value FROM memos WHERE session = ? AND key = ?")?;
            query.query_row([session.as_str(), &key.hex()], |row| row.get(0)).optional()
        })
        .await
    }

    async fn remember(&self, session: SessionId, key: Digest, value: String) -> Result<()> {
        self.with(move |db| {
            let mut insert = db.prepare_cached("INSERT OR REPLACE INTO memos VALUES (?, ?, ?)")?;
            insert.execute([session.as_str(), &key.hex(), &value]).map(drop)
        })
        .await
    }
}
