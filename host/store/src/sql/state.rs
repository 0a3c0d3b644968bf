//! The `state` table.

use super::cell::cells;
use super::db::Db;
use crate::{DataKey, Result, StateKey, Stored, Write};

pub fn read(db: &dyn Db, key: &DataKey, at: &StateKey) -> Result<Option<Stored>> {
    let sql =
        "SELECT value, sealed, version FROM state WHERE owner = ?1 AND holder = ?2 AND key = ?3";
    db.first(sql, cells![at.owner, at.holder, at.key], |row| {
        let (bytes, sealed): (Vec<u8>, _) = (row.get("value")?, row.get("sealed")?);
        Ok(Stored {
            bytes: if sealed { key.open(&bytes)? } else { bytes },
            version: row.get("version")?,
            sealed,
        })
    })
}

pub fn write(db: &dyn Db, key: &DataKey, Write { at, value }: Write) -> Result<()> {
    let Some(Stored { bytes, version, sealed }) = value else {
        return db.run(
            "DELETE FROM state WHERE owner = ?1 AND holder = ?2 AND key = ?3",
            cells![at.owner, at.holder, at.key],
        );
    };
    let bytes = if sealed { key.seal(&bytes) } else { bytes };
    let sql = "INSERT INTO state VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT (owner, holder, key)
               DO UPDATE SET value = ?4, sealed = ?5, version = ?6";
    db.run(sql, cells![at.owner, at.holder, at.key, bytes, sealed, version])
}

pub fn bytes(db: &dyn Db, owner: &str, holder: &str) -> Result<u64> {
    let sql = "SELECT coalesce(sum(octet_length(key) + length(value)), 0) AS bytes FROM state WHERE owner = ?1 AND holder = ?2";
    Ok(db.first(sql, cells![owner, holder], |row| row.get("bytes"))?.unwrap_or(0))
}
