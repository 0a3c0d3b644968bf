//! One PostgreSQL connection, as the tables see it. Its methods block, so they run on a thread of
//! their own.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::error::Error;
use std::pin::pin;
use std::time::Duration;

use bytes::BytesMut;
use futures_util::TryStreamExt;
use tokio::runtime::Handle;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};
use tokio_postgres::{Client, Statement};

use crate::sql::cell::{Cell, Row, cells};
use crate::sql::db::{Db, Dialect};
use crate::{Result, StoreError};

/// A database that has gone silent must end in a denial, not in a wait.
const PATIENCE: Duration = Duration::from_secs(20);

/// A holder counts as dead after 15 s of silence, unless the database itself was away meanwhile.
const IS_DEAD: &str = "SELECT 1 WHERE pg_postmaster_start_time() < now() - interval '15 s'
    AND NOT EXISTS (SELECT FROM holders WHERE id = ?1 AND seen > now() - interval '15 s')";

/// PostgreSQL's text cannot hold a zero byte. It is written as this and `2`, and this as two of itself.
const ESCAPE: u8 = 1;

pub struct Connection {
    pub client: Client,
    holder: String,
    runtime: Handle,
    statements: RefCell<HashMap<String, Statement>>,
}

impl From<tokio_postgres::Error> for StoreError {
    /// The server's detail is left out, since it can quote a row.
    fn from(error: tokio_postgres::Error) -> Self {
        let cause = error
            .as_db_error()
            .map(|it| it.message().into())
            .or(error.source().map(ToString::to_string));
        Self::Database(format!("PostgreSQL: {}", cause.unwrap_or(error.to_string())))
    }
}

pub async fn in_time<T>(
    call: impl Future<Output = std::result::Result<T, tokio_postgres::Error>>,
) -> Result<T> {
    let late = |_| {
        StoreError::Database(format!("PostgreSQL did not answer within {} s", PATIENCE.as_secs()))
    };
    Ok(tokio::time::timeout(PATIENCE, call).await.map_err(late)??)
}

impl Connection {
    pub fn new(client: Client, holder: &str) -> Self {
        Self {
            client,
            holder: holder.into(),
            runtime: Handle::current(),
            statements: RefCell::default(),
        }
    }

    pub fn batch(&self, sql: &str) -> Result<()> {
        self.runtime.block_on(in_time(self.client.batch_execute(sql)))
    }

    fn statement(&self, sql: &str) -> Result<Statement> {
        if let Some(known) = self.statements.borrow().get(sql) {
            return Ok(known.clone());
        }
        let statement =
            self.runtime.block_on(in_time(self.client.prepare(&sql.replace('?', "$"))))?;
        self.statements.borrow_mut().insert(sql.into(), statement.clone());
        Ok(statement)
    }
}

impl Db for Connection {
    fn dialect(&self) -> Dialect {
        Dialect::Postgres
    }

    fn execute(&self, sql: &str, values: &[Cell<'_>]) -> Result<usize> {
        let statement = self.statement(sql)?;
        Ok(self.runtime.block_on(in_time(self.client.execute_raw(&statement, values)))? as usize)
    }

    fn each(
        &self,
        sql: &str,
        values: &[Cell<'_>],
        visit: &mut dyn FnMut(&dyn Row) -> Result<bool>,
    ) -> Result<()> {
        let statement = self.statement(sql)?;
        let mut rows =
            pin!(self.runtime.block_on(in_time(self.client.query_raw(&statement, values)))?);
        // Every row is taken, so that an error at the end is not missed.
        let mut is_wanted = true;
        while let Some(row) = self.runtime.block_on(in_time(rows.try_next()))? {
            is_wanted = is_wanted && visit(&row)?;
        }
        Ok(())
    }

    fn holder(&self) -> Result<&str> {
        Ok(&self.holder)
    }

    fn has_died(&self, holder: &str) -> Result<bool> {
        Ok(holder != self.holder
            && (self as &dyn Db).first(IS_DEAD, cells![holder], |_| Ok(()))?.is_some())
    }
}

impl Row for tokio_postgres::Row {
    fn cell(&self, column: &str) -> Result<Cell<'_>> {
        Ok(self.try_get(column)?)
    }
}

type Conversion<T> = std::result::Result<T, Box<dyn Error + Sync + Send>>;

impl<'a> FromSql<'a> for Cell<'a> {
    fn from_sql(kind: &Type, raw: &'a [u8]) -> Conversion<Self> {
        Ok(match *kind {
            Type::INT8 => Self::Integer(i64::from_sql(kind, raw)?),
            Type::BYTEA => Self::Blob(raw),
            _ if !raw.contains(&ESCAPE) => Self::Text(raw.into()),
            _ => {
                let mut bytes = raw.iter().copied();
                let next = || {
                    Some(match bytes.next()? {
                        ESCAPE => u8::from(bytes.next()? == ESCAPE),
                        plain => plain,
                    })
                };
                Self::Text(Cow::Owned(std::iter::from_fn(next).collect()))
            }
        })
    }

    fn from_sql_null(_: &Type) -> Conversion<Self> {
        Ok(Self::Null)
    }

    fn accepts(kind: &Type) -> bool {
        [Type::INT8, Type::BYTEA, Type::TEXT].contains(kind)
    }
}

impl ToSql for Cell<'_> {
    fn to_sql(&self, kind: &Type, out: &mut BytesMut) -> Conversion<IsNull> {
        match self {
            Self::Null => return Ok(IsNull::Yes),
            Self::Integer(number) => return number.to_sql_checked(kind, out),
            Self::Real(number) => return number.to_sql_checked(kind, out),
            Self::Blob(bytes) => return bytes.to_sql_checked(kind, out),
            Self::Text(text) => {
                for part in text.split_inclusive(|byte| *byte <= ESCAPE) {
                    match part.split_last() {
                        Some((last @ 0..=ESCAPE, plain)) => {
                            out.extend([plain, &[ESCAPE, 2 - last]].concat())
                        }
                        _ => out.extend_from_slice(part),
                    }
                }
            }
        }
        Ok(IsNull::No)
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}
