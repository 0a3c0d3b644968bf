//! PostgreSQL, which any number of replicas can share.

mod address;
mod batch;
mod cell;
mod connection;
mod group;

use std::sync::{Arc, Weak};
use std::time::Duration;

use checkrein_model::{Clock, Secret, random_hex};
use deadpool_postgres::{Hook, HookError, Manager, Pool};
use refinery::{Migration, Runner, Target};
use tokio_postgres::{Client, Config};

pub use self::connection::Connection;
use self::connection::{Process, in_time};
use self::group::Groups;
use super::cell::cells;
use super::db::{Access, Db};
use crate::{Result, StoreError};

/// Format `n` is reached by running the first `n` of these. A released one never changes.
const MIGRATIONS: [(&str, &str); 4] = [
    ("V1__tables", include_str!("migrations/1.sql")),
    ("V2__assumed_prices", include_str!("migrations/2.sql")),
    ("V3__journal", include_str!("migrations/3.sql")),
    ("V4__teams", include_str!("migrations/4.sql")),
];

const SHORT_CONNECTIONS: usize = 16;
const LONG_CONNECTIONS: usize = 4;
const HEARTBEAT: Duration = Duration::from_secs(2);

/// A replica that stalls with a lock must not hold up the others for long.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '10 s';
    SET default_transaction_isolation = 'read committed'";

pub struct Postgres {
    /// For batches and other short work.
    short: Pool,
    /// For long work, so that it cannot use up the connections for short work.
    long: Pool,
    groups: Groups,
    process: Arc<Process>,
}

impl Postgres {
    /// Connects, and brings the tables up to date.
    pub async fn open(url: &Secret, clock: &Clock) -> Result<Self> {
        let config = address::config(url)?;
        let process = Arc::new(Process { id: random_hex::<16>(), clock: clock.clone() });
        // The heartbeat has a connection of its own, so a busy replica is not taken for dead.
        let heartbeat_pool = pool(&config, 1)?;
        migrate(&heartbeat_pool).await?;
        beat(&heartbeat_pool, &process).await?;
        tokio::spawn(keep_beating(heartbeat_pool, Arc::downgrade(&process)));
        Ok(Self {
            short: pool(&config, SHORT_CONNECTIONS)?,
            long: pool(&config, LONG_CONNECTIONS)?,
            groups: Groups::default(),
            process,
        })
    }

    pub async fn run<T, F: Future<Output = Result<T>>>(
        &self,
        access: Access,
        work: impl FnOnce(Db) -> F,
    ) -> Result<T> {
        let (pool, begin) = match access {
            Access::Read => (&self.short, None),
            Access::Write => (&self.short, Some("BEGIN")),
            Access::LongRead => {
                (&self.long, Some("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"))
            }
            Access::LongWrite => (&self.long, Some("BEGIN")),
        };
        let connection = Arc::new(Connection::take(pool, &self.process).await?);
        if let Some(begin) = begin {
            connection.batch(begin).await?;
        }
        let result = work(Db::Postgres(Arc::clone(&connection))).await?;
        if begin.is_some() {
            connection.batch("COMMIT").await?;
        }
        connection.release();
        Ok(result)
    }
}

fn pool(config: &Config, size: usize) -> Result<Pool> {
    let manager = Manager::new(config.clone(), address::tls(config.get_ssl_mode())?);
    let set_up = Hook::async_fn(|client: &mut deadpool_postgres::ClientWrapper, _| {
        Box::pin(async move { client.batch_execute(SESSION).await.map_err(HookError::Backend) })
    });
    let built = Pool::builder(manager).max_size(size).post_create(set_up).build();
    built.map_err(|error| StoreError::Database(error.to_string()))
}

async fn beat(pool: &Pool, process: &Arc<Process>) -> Result<()> {
    let sql = "WITH old AS (DELETE FROM holders WHERE seen < now() - interval '1 day' AND id != ?1)
               INSERT INTO holders VALUES (?1, now()) ON CONFLICT (id) DO UPDATE SET seen = now()";
    let connection = Connection::take(pool, process).await?;
    connection.execute(sql, cells![process.id]).await.map(|_| connection.release())
}

async fn keep_beating(pool: Pool, process: Weak<Process>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(process) = process.upgrade() else { return };
        // A failure is ignored here, since any other use of the database will report it.
        _ = beat(&pool, &process).await;
    }
}

/// `formats` lists the formats that the database has reached, and is what every release looks at.
async fn migrate(pool: &Pool) -> Result<()> {
    let mut client = deadpool_postgres::Object::take(in_time(pool.get()).await?);
    // The number is "checkrei" in ASCII.
    client.batch_execute("SELECT pg_advisory_lock(7163086727709746537)").await?;
    let migrated = run_migrations(&mut client).await;
    // Behind a proxy, the database's end of a connection may outlive ours, and the lock with it.
    client.batch_execute("SELECT pg_advisory_unlock_all()").await?;
    migrated
}

async fn run_migrations(client: &mut Client) -> Result<()> {
    client.batch_execute("CREATE TABLE IF NOT EXISTS formats (number BIGINT PRIMARY KEY)").await?;
    let (found, known) = (client.query("SELECT FROM formats", &[]).await?.len(), MIGRATIONS.len());
    if found >= known {
        return if found == known { Ok(()) } else { Err(StoreError::Newer { found, known }) };
    }
    let failed = |error: refinery::Error| StoreError::Database(format!("PostgreSQL: {error}"));
    let numbered = (1..).zip(MIGRATIONS).map(|(number, (name, sql))| {
        Migration::unapplied(name, &format!("{sql}; INSERT INTO formats VALUES ({number})"))
    });
    let migrations = numbered.collect::<std::result::Result<Vec<_>, _>>().map_err(failed)?;
    // The first formats were made without the runner, so it is told how far they reach.
    for target in [Target::FakeVersion(found as i32), Target::Latest] {
        Runner::new(&migrations)
            .set_target(target)
            .run_async(&mut *client)
            .await
            .map_err(failed)?;
    }
    Ok(())
}
