//! The `state` table.

use rusqlite::{Connection, OptionalExtension, params};

use crate::{DataKey, Result, StateKey, Stored, Write};

pub fn read(db: &Connection, key: &DataKey, at: &StateKey) -> Result<Option<Stored>> {
    let row: Option<(Vec<u8>, bool, Option<String>)> = db
        .prepare_cached(
            "SELECT value, sealed, version FROM state WHERE owner = ? AND holder = ? AND key = ?",
        )?
        .query_row([&at.owner, &at.holder, &at.key], |row| row.try_into())
        .optional()?;
    let Some((bytes, sealed, version)) = row else { return Ok(None) };
    Ok(Some(Stored { bytes: if sealed { key.open(&bytes)? } else { bytes }, version, sealed }))
}

pub fn write(db: &Connection, key: &DataKey, Write { at, value }: Write) -> Result<()> {
    match value {
        Some(Stored { bytes, version, sealed }) => {
            let bytes = if sealed { key.seal(&bytes) } else { bytes };
            db.prepare_cached("INSERT OR REPLACE INTO state VALUES (?, ?, ?, ?, ?, ?)")?
                .execute(params![at.owner, at.holder, at.key, bytes, sealed, version])?
        }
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
