//! The `state` table.

use rusqlite::{Connection, OptionalExtension, params};

use crate::{DataKey, Result, StateKey, Write};

pub fn read(db: &Connection, key: &DataKey, at: &StateKey) -> Result<Option<Vec<u8>>> {
    let row: Option<(Vec<u8>, bool)> = db
        .prepare_cached(
            "SELECT value, sealed FROM state WHERE owner = ? AND holder = ? AND key = ?",
        )?
        .query_row([&at.owner, &at.holder, &at.key], |row| row.try_into())
        .optional()?;
    row.map(|(value, sealed)| if sealed { key.open(&value) } else { Ok(value) }).transpose()
}

pub fn write(db: &Connection, key: &DataKey, Write { at, value, sealed }: Write) -> Result<()> {
    match value.map(|value| if sealed { key.seal(&value) } else { value }) {
        Some(value) => db
            .prepare_cached("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?, ?, NULL)")?
            .execute(params![at.owner, at.holder, at.key, value, sealed])?,
        None => db
            .prepare_cached("DELETE FROM state WHERE owner = ? AND holder = ? AND key = ?")?
            .execute([&at.owner, &at.holder, &at.key])?,
    };
    Ok(())
}

pub fn bytes(db: &Connection, owner: &str, holder: &str) -> rusqlite::Result<u64> {
    let sql = "SELECT coalesce(sum(octet_length(key) + length(value)), 0) FROM state WHERE owner = ? AND holder = ?";
    db.prepare_cached(sql)?.query_row([owner, holder], |row| row.get(0).map(i64::unsigned_abs))
}
