//! One PostgreSQL connection, as the tables see it.

use std::error::Error;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use checkrein_model::Clock;
use deadpool_postgres::{Object, Pool, PoolError};
use futures_util::TryStreamExt;
use tokio_postgres::types::ToSql;
use tokio_postgres::{Row, Statement};

use crate::sql::cell::{Cell, cells};
use crate::sql::db::Visit;
use crate::{Result, StoreError};

/// A database that has gone silent must end in a denial, not in a wait.
const QUERY_TIMEOUT: Duration = Duration::from_secs(20);

/// A holder counts as dead after 15 s of silence, unless the database itself was away meanwhile. The
/// time is the database's, so that replicas' clocks need not agree, plus the offset by which a test has
/// moved this process's clock.
const IS_DEAD: &str = "SELECT FROM (SELECT now() + (?2::bigint - 15) * interval '1 s') AS silence (since)
    WHERE pg_postmaster_start_time() < since AND NOT EXISTS (SELECT FROM holders WHERE id = ?1 AND seen > since)";

/// This process, as the database's other users know it.
pub struct Process {
    pub id: String,
    pub clock: Clock,
}

/// Unless it is [released](Self::release), it is closed when dropped, which rolls its transaction back.
pub struct Connection {
    client: Option<Object>,
    pub process: Arc<Process>,
    is_reusable: AtomicBool,
}

impl From<tokio_postgres::Error> for StoreError {
    fn from(error: tokio_postgres::Error) -> Self {
        Self::from(&error)
    }
}

impl From<&tokio_postgres::Error> for StoreError {
    /// The server's detail is left out, since it can quote a row.
    fn from(error: &tokio_postgres::Error) -> Self {
        let cause = error
            .as_db_error()
            .map(|it| it.message().into())
            .or(error.source().map(ToString::to_string));
        Self::Database(format!("PostgreSQL: {}", cause.unwrap_or(error.to_string())))
    }
}

impl From<PoolError> for StoreError {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) => error.into(),
            other => Self::Database(format!("PostgreSQL: {other}")),
        }
    }
}

pub async fn in_time<T, E: Into<StoreError>>(
    call: impl Future<Output = std::result::Result<T, E>>,
) -> Result<T> {
    let late = |_| {
        StoreError::Database(format!(
            "PostgreSQL did not answer within {} s",
            QUERY_TIMEOUT.as_secs()
        ))
    };
    tokio::time::timeout(QUERY_TIMEOUT, call).await.map_err(late)?.map_err(Into::into)
}

impl Connection {
    pub async fn take(pool: &Pool, process: &Arc<Process>) -> Result<Self> {
        let client = Some(in_time(pool.get()).await?);
        Ok(Self { client, process: Arc::clone(process), is_reusable: false.into() })
    }

    /// Lets it go back to the pool. No transaction may be open.
    pub fn release(&self) {
        self.is_reusable.store(true, Ordering::Relaxed);
    }

    fn client(&self) -> &Object {
        self.client.as_ref().expect("it is taken only when the connection is dropped")
    }

    async fn statement(&self, sql: &str) -> Result<Statement> {
        in_time(self.client().prepare_cached(&sql.replace('?', "$"))).await
    }

    pub async fn batch(&self, sql: &str) -> Result<()> {
        in_time(self.client().batch_execute(sql)).await
    }

    pub async fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize> {
        let statement = self.statement(sql).await?;
        Ok(in_time(self.client().execute_raw(&statement, values)).await? as usize)
    }

    pub async fn each(&self, sql: &str, values: &[Cell<'_>], visit: Visit<'_>) -> Result<()> {
        let statement = self.statement(sql).await?;
        let mut rows = pin!(in_time(self.client().query_raw(&statement, values)).await?);
        // Every row is taken, so that an error at the end is not missed.
        let mut is_wanted = true;
        while let Some(row) = in_time(rows.try_next()).await? {
            is_wanted = is_wanted && visit(&row)?;
        }
        Ok(())
    }

    /// The inner error is the statement's own.
    pub async fn rows(
        &self,
        sql: &str,
        values: &[&(dyn ToSql + Sync)],
    ) -> Result<std::result::Result<Vec<Row>, tokio_postgres::Error>> {
        let statement = self.statement(sql).await?;
        in_time(async { Ok::<_, StoreError>(self.client().query(&statement, values).await) }).await
    }

    /// Does in one statement what `one`, which inserts a row, would do for each of these.
    pub async fn insert(&self, one: &str, rows: &[Vec<Cell<'_>>]) -> Result<()> {
        let kinds = self.statement(one).await?.params().to_vec();
        let lists: Vec<_> =
            (1..).zip(&kinds).map(|(number, kind)| format!("?{number}::{kind}[]")).collect();
        let (head, _) = one.split_once("VALUES").unwrap_or_default();
        let statement =
            self.statement(&format!("{head} SELECT * FROM unnest({})", lists.join(", "))).await?;
        let mut columns = vec![Vec::new(); kinds.len()];
        for row in rows {
            columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
        }
        in_time(self.client().execute_raw(&statement, &columns)).await.map(drop)
    }

    pub async fn has_died(&self, holder: &str) -> Result<bool> {
        let offset = self.process.clock.offset().as_secs();
        Ok(holder != self.process.id && self.execute(IS_DEAD, cells![holder, offset]).await? > 0)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        if !self.is_reusable.load(Ordering::Relaxed) {
            drop(self.client.take().map(Object::take));
        }
    }
}
