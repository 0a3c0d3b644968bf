//! The store, on SQLite or PostgreSQL. Most files here have the statements of one table.

mod approvals;
mod audit;
mod cell;
mod chain;
mod database;
mod db;
mod directory;
mod holds;
mod journal;
mod key_mark;
mod modules;
mod outbox;
mod outcomes;
mod postgres;
mod prune;
mod revisions;
mod rules;
mod slots;
mod snapshot;
mod spend;
mod sqlite;
mod state;
mod steps;
#[cfg(test)]
mod tests;
mod trail;
mod transfer;
mod users;
mod verify;
mod viewer;

use std::collections::HashSet;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use checkrein_model::{Clock, Money, Secret, SessionId, Usage};
use parking_lot::RwLock;

use self::database::{Backend, Database};
use self::db::{Access, Db};
use self::postgres::Postgres;
pub(crate) use self::snapshot::copy_file;
pub use self::spend::add_usage;
use self::sqlite::Sqlite;
use crate::{
    AccountKey, AuditRecord, Batch, Committed, DataKey, DaySpend, LoadedState, Result, SlotRequest,
    StateKey, StateSelection, Store, StoreError, StoredValue, Subject,
};

const MAX_KNOWN_SOURCES: usize = 65_536;

/// A [`Store`] in a SQL database.
pub struct SqlStore {
    database: Arc<Database>,
    key: DataKey,
    clock: Clock,
    /// Whether every write waits for the disk.
    syncs: bool,
    /// The ids of the step sources that the database is known to have.
    sources: RwLock<HashSet<String>>,
    /// Whether the last batch met a failure of the database.
    is_failing: AtomicBool,
}

impl SqlStore {
    /// Opens or creates a SQLite file. With `sync`, every write is on the disk before it returns.
    pub fn open(path: &Path, sync: bool, key: DataKey) -> Result<Self> {
        Ok(Self { syncs: sync, ..Self::on_sqlite(Sqlite::open(path, None)?, key) })
    }

    /// The same, but a store that was written with another key is refused, and left in its format.
    pub fn open_checked(path: &Path, sync: bool, key: DataKey) -> Result<Self> {
        Ok(Self { syncs: sync, ..Self::on_sqlite(Sqlite::open(path, Some(&key))?, key) })
    }

    /// A database in memory, which ends with the process.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::on_sqlite(Sqlite::private(":memory:")?, DataKey::random()))
    }

    /// The same, but what outgrows the cache goes to a private file that has no name.
    pub fn scratch() -> Result<Self> {
        Ok(Self::on_sqlite(Sqlite::private("")?, DataKey::random()))
    }

    /// Connects to PostgreSQL, and creates the tables if they are not there.
    pub async fn connect(url: &Secret, key: DataKey) -> Result<Self> {
        let clock = Clock::default();
        let store = Self::on(Backend::Postgres(Postgres::open(url, &clock).await?), key, clock);
        store.database.note_write();
        Ok(store)
    }

    /// Fails if the store was written with another data key, with which no masked value could be read.
    pub async fn check_key(&self) -> Result<()> {
        let key = self.key.clone();
        self.run(Access::Write, async move |db| key_mark::check(&db, &key).await).await
    }

    fn on_sqlite(database: Sqlite, key: DataKey) -> Self {
        Self::on(Backend::Sqlite(database), key, Clock::default())
    }

    fn on(backend: Backend, key: DataKey, clock: Clock) -> Self {
        let database = Database::new(backend, clock.clone());
        Self {
            database,
            key,
            clock,
            syncs: false,
            sources: RwLock::default(),
            is_failing: false.into(),
        }
    }

    async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        access: Access,
        work: impl FnOnce(Db) -> F + Send + 'static,
    ) -> Result<T> {
        let result = self.database.run(access, work).await;
        if matches!(access, Access::Write | Access::LongWrite) {
            self.written(result).await
        } else {
            result
        }
    }

    /// Writes, and waits for the disk. It is for what a person did, which a power cut must not undo.
    async fn run_synced<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        work: impl FnOnce(Db) -> F + Send + 'static,
    ) -> Result<T> {
        self.synced_if(true, self.run(Access::LongWrite, work).await).await
    }

    async fn written<T>(&self, result: Result<T>) -> Result<T> {
        self.database.note_write();
        self.synced_if(self.syncs, result).await
    }

    async fn synced_if<T>(&self, must_sync: bool, result: Result<T>) -> Result<T> {
        if must_sync && result.is_ok() {
            self.database.sync().await?;
        }
        result
    }

    /// Stores the sources of a batch's steps that this process has not stored before.
    async fn keep_sources(&self, batch: &Batch) -> Result<()> {
        let all = batch.records.iter().flat_map(|record| &record.steps).map(|step| &step.source);
        let new: Vec<_> = {
            let known = self.sources.read();
            all.filter(|source| !known.contains(source.id())).cloned().collect()
        };
        if new.is_empty() {
            return Ok(());
        }
        let ids: Vec<String> = new.iter().map(|source| source.id().into()).collect();
        self.database
            .run(Access::Write, async move |db| steps::keep_sources(&db, &new).await)
            .await?;
        let mut known = self.sources.write();
        if known.len() >= MAX_KNOWN_SOURCES {
            known.clear();
        }
        known.extend(ids);
        Ok(())
    }

    async fn commit_once(&self, batch: Arc<Batch>) -> Result<Committed> {
        self.keep_sources(&batch).await?;
        let mut records = Vec::new();
        batch.records.iter().for_each(|it| journal::encode(&mut records, it, Some(&it.user)));
        match &self.database.backend {
            Backend::Sqlite(database) => database.commit(batch, records, &self.key).await,
            Backend::Postgres(database) => {
                Box::pin(database.commit(&batch, records, &self.key)).await
            }
        }
    }
}

#[async_trait::async_trait]
impl Store for SqlStore {
    fn clock(&self) -> &Clock {
        &self.clock
    }

    async fn check(&self) -> Result<()> {
        // A full disk can still be read, so after a failure only a write shows that it is over.
        if self.is_failing.load(Ordering::Relaxed) {
            let probe = "INSERT INTO revisions VALUES ('probe', 1) ON CONFLICT (subject) DO UPDATE SET number = -revisions.number";
            self.run_synced(async move |db| db.run(probe, &[]).await).await?;
            self.is_failing.store(false, Ordering::Relaxed);
        }
        self.revision(Subject::Rules).await.map(drop)
    }

    async fn flush(&self) -> Result<()> {
        self.database.catch_up().await?;
        self.database.sync().await
    }

    async fn revision(&self, subject: Subject) -> Result<i64> {
        self.run(Access::Read, async move |db| revisions::read(&db, &subject).await).await
    }

    async fn read(&self, at: StateKey) -> Result<Option<StoredValue>> {
        let key = self.key.clone();
        self.run(Access::Read, async move |db| state::read(&db, &key, &at).await).await
    }

    async fn load(&self, selection: StateSelection) -> Result<LoadedState> {
        match &self.database.backend {
            Backend::Sqlite(database) => database.load(selection, &self.key).await,
            Backend::Postgres(database) => database.load(&selection, &self.key).await,
        }
    }

    async fn commit(&self, batch: Arc<Batch>) -> Result<Committed> {
        let mut committed = self.commit_once(Arc::clone(&batch)).await;
        // If the hold does not fit, the holds of dead processes are charged and it is tried again. So
        // the room that is reported counts those as spent, and not as held.
        if let Ok(Committed::WithoutHold(_)) = committed
            && Box::pin(self.database.charge_orphans()).await.unwrap_or(false)
        {
            let hold = Batch {
                hold: batch.hold.clone(),
                ..Batch::new(Arc::clone(&batch.selection.lineage))
            };
            committed = self.commit_once(hold.into()).await;
        }
        let committed = self.written(committed).await;
        self.is_failing.store(matches!(committed, Err(StoreError::Database(_))), Ordering::Relaxed);
        committed
    }

    async fn note(&self, change: AuditRecord) -> Result<()> {
        self.run_synced(async move |db| journal::append(&db, &change).await).await
    }

    async fn recent_calls(&self, session: SessionId, limit: u32) -> Result<Vec<AuditRecord>> {
        self.database.catch_up().await?;
        self.run(Access::LongRead, async move |db| audit::recent_calls(&db, &session, limit).await)
            .await
    }

    async fn held(&self, account: AccountKey) -> Result<Money> {
        self.run(Access::Read, async move |db| holds::held(&db, &account).await).await
    }

    async fn take_slot(&self, slot: SlotRequest) -> Result<bool> {
        self.run(Access::Write, async move |db| slots::take(&db, &slot).await).await
    }

    async fn free_slot(&self, id: String) -> Result<()> {
        self.run(Access::Write, async move |db| slots::free(&db, &id).await).await
    }

    fn secret(&self, purpose: &str) -> Secret {
        Secret::new(self.key.derive(&format!("secret:{purpose}")).hex())
    }

    async fn spent(&self, account: AccountKey, since_day: i64) -> Result<Usage> {
        self.run(Access::Read, async move |db| spend::since(&db, &account, since_day).await).await
    }

    async fn spend_by_day(&self, prefix: String, days: Range<i64>) -> Result<Vec<DaySpend>> {
        self.run(Access::LongRead, async move |db| spend::by_day(&db, &prefix, days).await).await
    }
}
