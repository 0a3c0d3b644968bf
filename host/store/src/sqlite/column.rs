//! Columns that hold more than SQLite's own types.

use checkrein_model::{SessionId, Timestamp};
use rusqlite::{Error, Result, Row};
use serde::de::DeserializeOwned;

/// Reads such columns by name. Each `maybe_` form takes a null.
pub trait Columns {
    fn maybe_time(&self, name: &str) -> Result<Option<Timestamp>>;
    fn maybe_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>>;
    fn maybe_session(&self, name: &str) -> Result<Option<SessionId>>;

    fn time(&self, name: &str) -> Result<Timestamp> {
        required(name, self.maybe_time(name))
    }

    fn json<T: DeserializeOwned>(&self, name: &str) -> Result<T> {
        required(name, self.maybe_json(name))
    }

    fn session(&self, name: &str) -> Result<SessionId> {
        required(name, self.maybe_session(name))
    }
}

impl Columns for Row<'_> {
    fn maybe_time(&self, name: &str) -> Result<Option<Timestamp>> {
        let millisecond: Option<i64> = self.get(name)?;
        millisecond.map(Timestamp::from_millisecond).transpose().map_err(unreadable)
    }

    fn maybe_json<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        let text: Option<String> = self.get(name)?;
        text.map(|text| serde_json::from_str(&text)).transpose().map_err(unreadable)
    }

    fn maybe_session(&self, name: &str) -> Result<Option<SessionId>> {
        Ok(self.get::<_, Option<String>>(name)?.as_deref().map(SessionId::from))
    }
}

fn required<T>(name: &str, value: Result<Option<T>>) -> Result<T> {
    value?.ok_or_else(|| unreadable(format!("`{name}` is null")))
}

pub fn unreadable(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Error {
    Error::ToSqlConversionFailure(error.into())
}

/// The end of a query for one page of a table, newest first. It takes `:after` and `:limit`.
pub fn newest_first(table: &str) -> String {
    format!(
        "(:after IS NULL OR rowid < (SELECT rowid FROM {table} WHERE id = :after)) ORDER BY rowid DESC LIMIT :limit"
    )
}
