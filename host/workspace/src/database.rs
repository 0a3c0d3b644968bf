//! The SQLite file that holds one workspace's checkpoints. Content is stored once, under its SHA-256.

use std::collections::BTreeMap;
use std::fs::OpenOptions;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use checkrein_model::Timestamp;
use rusqlite::{Connection, OptionalExtension, Row, Transaction, TransactionBehavior, params};
use serde::Serialize;
use serde::de::DeserializeOwned;
use sha2::{Digest, Sha256};

use crate::error::{Error, Result};
use crate::state::{Change, ContentId, Key, State, Step, StepKind};

pub const FILE: &str = "checkpoints.db";
const FORMAT: u32 = 1;
/// How long to wait for another run's checkpoint, which may be its first.
const BUSY_TIMEOUT: Duration = Duration::from_secs(120);

/// A rollback journal is used, since a write-ahead log would write all new content twice.
const SETTINGS: &str =
    "PRAGMA page_size = 16384; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = TRUNCATE;
    PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000; PRAGMA foreign_keys = ON;";

const TABLES: &str = "
    CREATE TABLE contents (id BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);
    CREATE TABLE files (path BLOB PRIMARY KEY, state BLOB NOT NULL) WITHOUT ROWID;
    CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE sessions (id TEXT PRIMARY KEY, used_ms INTEGER NOT NULL, branches TEXT);
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY, session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, number INTEGER NOT NULL,
        kind INTEGER NOT NULL, label TEXT NOT NULL, at_ms INTEGER NOT NULL, is_judged INTEGER NOT NULL,
        UNIQUE (session, number));
    CREATE TABLE changes (
        step INTEGER NOT NULL REFERENCES steps ON DELETE CASCADE, path BLOB NOT NULL, before BLOB, after BLOB,
        PRIMARY KEY (step, path)) WITHOUT ROWID;
    PRAGMA user_version = 1;";

const UNUSED_CONTENTS: &str = "DELETE FROM contents WHERE id NOT IN (
    SELECT substr(state, 1, 32) FROM files
    UNION SELECT substr(before, 1, 32) FROM changes WHERE before NOTNULL
    UNION SELECT substr(after, 1, 32) FROM changes WHERE after NOTNULL)";

pub struct Database(Connection);

impl Database {
    pub fn open(folder: &Path) -> Result<Self> {
        OpenOptions::new().append(true).create(true).mode(0o600).open(folder.join(FILE))?;
        let database = Self(Connection::open(folder.join(FILE))?);
        database.0.busy_timeout(BUSY_TIMEOUT)?;
        database.0.execute_batch(SETTINGS)?;
        let format = || database.0.query_row("PRAGMA user_version", [], |row| row.get::<_, u32>(0));
        if format()? == 0 {
            let writing = database.write()?;
            if format()? == 0 {
                database.0.execute_batch(TABLES)?;
            }
            writing.commit()?;
        }
        if format()? > FORMAT { Err(Error::LaterFormat) } else { Ok(database) }
    }

    /// All that is written until the result is committed is one change.
    pub fn write(&self) -> Result<Transaction<'_>> {
        Ok(Transaction::new_unchecked(&self.0, TransactionBehavior::Immediate)?)
    }

    pub fn save(&self, bytes: &[u8]) -> Result<ContentId> {
        let id: ContentId = Sha256::digest(bytes).into();
        self.0
            .prepare_cached("INSERT OR IGNORE INTO contents VALUES (?, ?)")?
            .execute(params![id, bytes])?;
        Ok(id)
    }

    pub fn content(&self, id: &ContentId) -> Result<Vec<u8>> {
        Ok(self
            .0
            .prepare_cached("SELECT bytes FROM contents WHERE id = ?")?
            .query_row([id], |row| row.get(0))?)
    }

    /// The workspace as it was last seen.
    pub fn files(&self) -> Result<BTreeMap<Key, State>> {
        let mut query = self.0.prepare("SELECT path, state FROM files")?;
        let rows = query.query_map([], |row| Ok(Some(row.get(0)?).zip(state(row, 1)?)))?;
        Ok(rows.filter_map(|row| row.transpose()).collect::<rusqlite::Result<_>>()?)
    }

    pub fn set_file(&self, key: &[u8], state: Option<&State>) -> Result<()> {
        match state {
            Some(state) => self
                .0
                .prepare_cached("REPLACE INTO files VALUES (?, ?)")?
                .execute(params![key, state.encode()])?,
            None => self.0.prepare_cached("DELETE FROM files WHERE path = ?")?.execute([key])?,
        };
        Ok(())
    }

    pub fn note<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.json("SELECT value FROM notes WHERE name = ?", name)
    }

    pub fn set_note(&self, name: &str, value: &impl Serialize) -> Result<()> {
        self.0.execute(
            "REPLACE INTO notes VALUES (?, ?)",
            params![name, serde_json::json!(value).to_string()],
        )?;
        Ok(())
    }

    /// Makes a session the latest.
    pub fn use_session(&self, id: &str) -> Result<()> {
        let sql = "INSERT INTO sessions VALUES (?1, max(?2, (SELECT coalesce(max(used_ms), 0) + 1 FROM sessions)), NULL)
            ON CONFLICT DO UPDATE SET used_ms = excluded.used_ms";
        self.0.prepare_cached(sql)?.execute(params![id, Timestamp::now().as_millisecond()])?;
        Ok(())
    }

    /// Latest first.
    pub fn sessions(&self) -> Result<Vec<String>> {
        let mut query = self.0.prepare("SELECT id FROM sessions ORDER BY used_ms DESC")?;
        Ok(query.query_map([], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?)
    }

    pub fn branches<T: DeserializeOwned>(&self, session: &str) -> Result<Option<T>> {
        self.json("SELECT branches FROM sessions WHERE id = ? AND branches NOTNULL", session)
    }

    pub fn set_branches(&self, session: &str, branches: &impl Serialize) -> Result<()> {
        self.0.execute(
            "UPDATE sessions SET branches = ? WHERE id = ?",
            params![serde_json::json!(branches).to_string(), session],
        )?;
        Ok(())
    }

    /// Only an agent's step is left to be judged.
    pub fn add_step(
        &self,
        session: &str,
        kind: StepKind,
        label: &str,
        changes: Vec<Change>,
    ) -> Result<Step> {
        self.use_session(session)?;
        let sql = "INSERT INTO steps SELECT NULL, ?1, coalesce(max(number), 0) + 1, ?2, ?3, ?4, ?5 FROM steps WHERE session = ?1 RETURNING id, number";
        let at = Timestamp::now();
        let values =
            params![session, kind as u8, label, at.as_millisecond(), kind != StepKind::Agent];
        let (id, number): (i64, u32) =
            self.0.query_row(sql, values, |row| Ok((row.get(0)?, row.get(1)?)))?;
        let mut insert = self.0.prepare_cached("INSERT INTO changes VALUES (?, ?, ?, ?)")?;
        for Change { key, before, after } in &changes {
            insert.execute(params![
                id,
                key,
                before.map(|it| it.encode()),
                after.map(|it| it.encode())
            ])?;
        }
        Ok(Step { session: session.into(), number, kind, label: label.into(), at, changes })
    }

    pub fn set_judged(&self, step: &Step) -> Result<()> {
        self.0.execute(
            "UPDATE steps SET is_judged = 1 WHERE session = ? AND number = ?",
            params![step.session, step.number],
        )?;
        Ok(())
    }

    pub fn steps_of(&self, session: &str) -> Result<Vec<Step>> {
        self.steps("session = ?", &session)
    }

    pub fn unjudged_steps(&self) -> Result<Vec<Step>> {
        self.steps("is_judged = ?", &false)
    }

    /// Removes the sessions that were last used before then, and then the oldest ones until `max_bytes` is kept. The
    /// latest always stays. Call it only while no run uses the database, since a run may need content that nothing names.
    pub fn prune(&self, before: Timestamp, max_bytes: u64) -> Result<()> {
        let older =
            "DELETE FROM sessions WHERE used_ms < min(?, (SELECT max(used_ms) FROM sessions))";
        let oldest = "DELETE FROM sessions WHERE id IN (SELECT id FROM sessions ORDER BY used_ms LIMIT (SELECT count(*) / 2 FROM sessions))";
        self.0.execute(older, [before.as_millisecond()])?;
        self.0.execute(UNUSED_CONTENTS, [])?;
        while self.bytes()? > max_bytes && self.0.execute(oldest, [])? > 0 {
            self.0.execute(UNUSED_CONTENTS, [])?;
        }
        Ok(self
            .0
            .prepare("PRAGMA incremental_vacuum")?
            .query_map([], |_| Ok(()))?
            .try_for_each(|row| row)?)
    }

    /// How much of the file is in use.
    pub fn bytes(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        Ok(self.0.query_row(sql, [], |row| row.get::<_, i64>(0))? as u64)
    }

    fn steps(&self, condition: &str, value: &dyn rusqlite::ToSql) -> Result<Vec<Step>> {
        let mut steps = self.0.prepare(&format!("SELECT id, session, number, kind, label, at_ms FROM steps WHERE {condition} ORDER BY id"))?;
        let mut changes = self
            .0
            .prepare("SELECT path, before, after FROM changes WHERE step = ? ORDER BY path")?;
        let change = |row: &Row<'_>| {
            Ok(Change { key: row.get(0)?, before: state(row, 1)?, after: state(row, 2)? })
        };
        let rows = steps.query_map([value], |row| {
            Ok(Step {
                session: row.get(1)?,
                number: row.get(2)?,
                kind: match row.get(3)? {
                    0 => StepKind::Agent,
                    1 => StepKind::Revert,
                    _ => StepKind::Undo,
                },
                label: row.get(4)?,
                at: Timestamp::from_millisecond(row.get(5)?).unwrap_or_default(),
                changes: changes
                    .query_map([row.get::<_, i64>(0)?], change)?
                    .collect::<rusqlite::Result<_>>()?,
            })
        })?;
        Ok(rows.collect::<rusqlite::Result<_>>()?)
    }

    fn json<T: DeserializeOwned>(&self, sql: &str, key: &str) -> Result<Option<T>> {
        let text: Option<String> = self.0.query_row(sql, [key], |row| row.get(0)).optional()?;
        Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
    }
}

fn state(row: &Row<'_>, column: usize) -> rusqlite::Result<Option<State>> {
    Ok(row.get_ref(column)?.as_blob_or_null()?.and_then(State::decode))
}
