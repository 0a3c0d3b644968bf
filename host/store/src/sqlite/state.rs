//! The `state` table.

use rusqlite::{Connection, OptionalExtension, Result, params};

use crate::StateKey;

pub fn read(db: &Connection, at: &StateKey) -> Result<Option<Vec<u8>>> {
    db.prepare_cached("SELECT value FROM state WHERE owner = ? AND holder = ? AND key = ?")?
        .query_row([&at.owner, &at.holder, &at.key], |row| row.get(0))
        .optional()
}

pub fn write(db: &Connection, at: &StateKey, value: Option<&[u8]>) -> Result<()> {
    match value {
        Some(value) => db
            .prepare_cached("INSERT INTO state VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value")?
            .execute(params![at.owner, at.holder, at.key, value]),
        None => db
            .prepare_cached("DELETE FROM state WHERE owner = ? AND holder = ? AND key = ?")?
            .execute([&at.owner, &at.holder, &at.key]),
    }
    .map(drop)
}

pub fn bytes(db: &Connection, owner: &str, holder: &str) -> Result<u64> {
    let sql = "SELECT coalesce(sum(octet_length(key) + length(value)), 0) FROM state WHERE owner = ? AND holder = ?";
    db.prepare_cached(sql)?.query_row([owner, holder], |row| row.get(0).map(i64::unsigned_abs))
}
