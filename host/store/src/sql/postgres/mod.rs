//! PostgreSQL, which any number of replicas can share.

mod connection;

use std::net::IpAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use checkrein_model::{Secret, random_hex};
use parking_lot::Mutex;
use rustls::crypto::aws_lc_rs;
use tokio::sync::Semaphore;
use tokio_postgres::Config;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres_rustls::MakeRustlsConnect;

use self::connection::{Connection, in_time};
use super::blocking;
use super::db::{Access, Db};
use crate::{Result, StoreError};

/// Format `n` is reached by running the first `n` of these. A released one never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/1.sql"), include_str!("migrations/2.sql")];

const MOST_READERS: usize = 8;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const HEARTBEAT: Duration = Duration::from_secs(2);

/// The audit trail is one chain, so writers must take turns anyway. With one lock, no two
/// transactions can deadlock or see each other half done. The number is "checkrei" in ASCII.
const BEGIN_WRITING: &str =
    "BEGIN ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock(7163086727709746537)";
const BEGIN_READING: &str = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";

/// A replica that stalls with the lock must not hold up the others for long.
const SESSION: &str = "SET idle_in_transaction_session_timeout = '10 s'";

pub struct Postgres {
    config: Config,
    tls: MakeRustlsConnect,
    holder: String,
    idle: Mutex<Vec<Connection>>,
    readers: Arc<Semaphore>,
    /// This process's writers queue here, so that they take one connection between them.
    writer: Arc<Semaphore>,
}

impl Postgres {
    /// Connects, and brings the tables up to date.
    pub async fn open(url: &Secret) -> Result<Arc<Self>> {
        let config = config(url)?;
        let database = Arc::new(Self {
            tls: tls(config.get_ssl_mode())?,
            config,
            holder: random_hex::<16>(),
            idle: Mutex::default(),
            readers: Semaphore::new(MOST_READERS).into(),
            writer: Semaphore::new(1).into(),
        });
        database.transact(Access::Write, migrate).await?;
        database.beat().await?;
        tokio::spawn(keep_beating(Arc::downgrade(&database)));
        Ok(database)
    }

    pub async fn run<T: Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        work: impl FnOnce(&dyn Db) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.transact(access, |connection| work(connection)).await
    }

    /// It runs in a task, so that a caller who goes away leaves no work half begun. A connection
    /// that met an error is closed, which also rolls its transaction back.
    async fn transact<T: Send + 'static>(
        self: &Arc<Self>,
        access: Access,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (begin, queue) = match access {
            Access::Read => (None, &self.readers),
            Access::LongRead => (Some(BEGIN_READING), &self.readers),
            Access::Write | Access::LongWrite => (Some(BEGIN_WRITING), &self.writer),
        };
        let (database, turn) = (Arc::clone(self), Arc::clone(queue).acquire_owned());
        let task = tokio::spawn(async move {
            let _turn = in_time(async { Ok(turn.await) }).await?;
            let connection = database.connection().await?;
            blocking(move || {
                begin.map(|sql| connection.batch(sql)).transpose()?;
                let result = work(&connection)?;
                begin.map(|_| connection.batch("COMMIT")).transpose()?;
                database.idle.lock().push(connection);
                Ok(result)
            })
            .await
        });
        task.await.map_err(|error| StoreError::Database(error.to_string()))?
    }

    async fn connection(&self) -> Result<Connection> {
        let idle = std::iter::from_fn(|| self.idle.lock().pop()).find(|it| !it.client.is_closed());
        if let Some(connection) = idle {
            return Ok(connection);
        }
        let (client, traffic) = in_time(self.config.connect(self.tls.clone())).await?;
        tokio::spawn(traffic);
        in_time(client.batch_execute(SESSION)).await?;
        Ok(Connection::new(client, &self.holder))
    }

    /// It queues behind nothing, so a busy replica is not taken for dead.
    async fn beat(&self) -> Result<()> {
        let sql = "WITH old AS (DELETE FROM holders WHERE seen < now() - interval '1 day' AND id != $1)
                   INSERT INTO holders VALUES ($1, now()) ON CONFLICT (id) DO UPDATE SET seen = now()";
        let mut connection = self.connection().await?;
        let client = &mut connection.client;
        in_time(client.execute(sql, &[&self.holder])).await?;
        self.idle.lock().push(connection);
        Ok(())
    }
}

async fn keep_beating(database: Weak<Postgres>) {
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let Some(database) = database.upgrade() else { return };
        // Whatever else needs the database reports that it is away.
        _ = database.beat().await;
    }
}

fn migrate(connection: &Connection) -> Result<()> {
    connection.batch("CREATE TABLE IF NOT EXISTS formats (number BIGINT PRIMARY KEY)")?;
    let db: &dyn Db = connection;
    let (found, known) = (db.all("SELECT FROM formats", &[], |_| Ok(()))?.len(), MIGRATIONS.len());
    let missing = MIGRATIONS.get(found..).ok_or(StoreError::Newer { found, known })?;
    (found + 1..).zip(missing).try_for_each(|(number, sql)| {
        connection.batch(&format!("{sql}; INSERT INTO formats VALUES ({number})"))
    })
}

/// Unless the URL says, a database on this machine is reached in the clear, and any other by TLS.
fn config(url: &Secret) -> Result<Config> {
    // The parser's message is left out, since it can quote the password.
    let mut config: Config = url.expose().trim().parse().map_err(|_| StoreError::Url)?;
    let is_local = |host: &Host| match host {
        Host::Tcp(name) => {
            name == "localhost" || name.parse().is_ok_and(|it: IpAddr| it.is_loopback())
        }
        Host::Unix(_) => true,
    };
    if config.get_hosts().is_empty() {
        return Err(StoreError::Url);
    }
    if config.get_ssl_mode() == SslMode::Prefer {
        config.ssl_mode(if config.get_hosts().iter().all(is_local) {
            SslMode::Disable
        } else {
            SslMode::Require
        });
    }
    config.connect_timeout(config.get_connect_timeout().copied().unwrap_or(CONNECT_TIMEOUT));
    Ok(config)
}

/// The certificate is always verified, against the system's authorities or `SSL_CERT_FILE`.
fn tls(mode: SslMode) -> Result<MakeRustlsConnect> {
    let mut roots = rustls::RootCertStore::empty();
    if mode != SslMode::Disable {
        roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    }
    let builder = rustls::ClientConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let builder = builder
        .with_safe_default_protocol_versions()
        .map_err(|it| StoreError::Database(it.to_string()))?;
    Ok(MakeRustlsConnect::new(builder.with_root_certificates(roots).with_no_client_auth()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_database_on_this_machine_is_reached_in_the_clear_unasked() {
        for (url, mode) in [
            ("postgres://u@127.0.0.1/d", SslMode::Disable),
            ("postgres://u@%2Frun%2Fpostgresql/d", SslMode::Disable),
            ("postgres://u@db.example/d", SslMode::Require),
            ("postgres://u@db.example/d?sslmode=disable", SslMode::Disable),
        ] {
            assert_eq!(config(&Secret::new(url)).unwrap().get_ssl_mode(), mode, "{url}");
        }
    }
}
