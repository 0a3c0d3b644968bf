//! Either database, and its background task, the mover, which moves records from the journal into the
//! audit trail.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use checkrein_model::Clock;

use super::db::{Access, Db};
use super::postgres::Postgres;
use super::sqlite::Sqlite;
use super::{holds, journal};
use crate::Result;

/// How long records gather in the journal, so that many share the cost of the audit trail's indexes.
const ROUND: Duration = Duration::from_millis(100);
/// Orphaned holds are looked for once in so many rounds, and after so many without a write the mover ends.
const ROUNDS_PER_SWEEP: u32 = 20;

pub enum Backend {
    Sqlite(Sqlite),
    Postgres(Postgres),
}

pub struct Database {
    pub backend: Backend,
    pub clock: Clock,
    /// Whether anything was written since the mover last looked.
    is_written: AtomicBool,
    has_mover: AtomicBool,
}

impl Database {
    pub fn new(backend: Backend, clock: Clock) -> Arc<Self> {
        Arc::new(Self { backend, clock, is_written: false.into(), has_mover: false.into() })
    }

    pub async fn run<T: Send + 'static, F: Future<Output = Result<T>> + Send>(
        &self,
        access: Access,
        work: impl FnOnce(Db) -> F + Send + 'static,
    ) -> Result<T> {
        match &self.backend {
            Backend::Sqlite(database) => database.run(access, work).await,
            Backend::Postgres(database) => database.run(access, work).await,
        }
    }

    /// Waits until all that is committed is on the disk. PostgreSQL does that in each commit.
    pub async fn sync(&self) -> Result<()> {
        match &self.backend {
            Backend::Sqlite(database) => database.sync().await,
            Backend::Postgres(_) => Ok(()),
        }
    }

    /// Puts all that any process has committed so far into the audit trail.
    pub async fn catch_up(&self) -> Result<()> {
        if !self.run(Access::Read, async |db| journal::is_empty(&db).await).await? {
            let mut has_more = true;
            while has_more {
                has_more = self
                    .run(Access::LongWrite, async |db| journal::move_to_chain(&db).await)
                    .await?;
                if let Backend::Sqlite(database) = &self.backend {
                    database.checkpoint_if_due().await;
                }
            }
        }
        Ok(())
    }

    /// Charges the holds of dead processes in full. Returns whether there were any.
    pub async fn charge_orphans(&self) -> Result<bool> {
        let now = self.clock.now();
        if self.run(Access::Read, async |db| db.dead_holders("holds").await).await?.is_empty() {
            return Ok(false);
        }
        self.run(Access::LongWrite, async move |db| holds::charge_orphans(&db, now).await).await
    }

    /// Starts the mover, unless it is running.
    pub fn note_write(self: &Arc<Self>) {
        self.is_written.store(true, Ordering::SeqCst);
        if !self.has_mover.swap(true, Ordering::SeqCst) {
            tokio::spawn(run_mover(Arc::downgrade(self)));
        }
    }

    async fn move_once(&self, round: u32) -> Result<()> {
        self.catch_up().await?;
        if round.is_multiple_of(ROUNDS_PER_SWEEP) {
            self.charge_orphans().await?;
        }
        if let Backend::Sqlite(database) = &self.backend {
            database.checkpoint_if_due().await;
        }
        Ok(())
    }
}

async fn run_mover(database: Weak<Database>) {
    let (mut idle_rounds, mut is_failing) = (0, false);
    for round in 0.. {
        tokio::time::sleep(ROUND).await;
        let Some(database) = database.upgrade() else { return };
        if database.is_written.swap(false, Ordering::SeqCst) || is_failing {
            let result = database.move_once(round).await;
            if let (Err(error), false) = (&result, is_failing) {
                tracing::warn!("new records wait in the journal, since {error}");
            }
            (idle_rounds, is_failing) = (0, result.is_err());
            continue;
        }
        idle_rounds += 1;
        if idle_rounds == ROUNDS_PER_SWEEP {
            if let Backend::Sqlite(database) = &database.backend {
                database.empty_log().await;
            }
            database.has_mover.store(false, Ordering::SeqCst);
            if database.is_written.load(Ordering::SeqCst) {
                database.note_write();
            }
            return;
        }
    }
}
