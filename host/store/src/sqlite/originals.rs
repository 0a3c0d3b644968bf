//! The `originals` table: masked values, encrypted.

use std::collections::HashMap;

use checkrein_model::{Masked, Secret, SessionId};
use rusqlite::{Connection, params};

use crate::{DataKey, Result};

pub fn all(db: &Connection, key: &DataKey, tree: &SessionId) -> Result<HashMap<String, Masked>> {
    let mut query = db.prepare_cached("SELECT tag, kind, sealed FROM originals WHERE tree = ?")?;
    let rows = query.query_map([tree.as_str()], |row| row.try_into())?;
    rows.map(|row| {
        let (tag, kind, sealed): (String, String, Vec<u8>) = row?;
        let original = Secret::new(String::from_utf8_lossy(&key.open(&sealed)?));
        Ok((tag, Masked { kind, original }))
    })
    .collect()
}

pub fn keep(
    db: &Connection,
    key: &DataKey,
    tree: &SessionId,
    tag: &str,
    value: &Masked,
) -> Result<()> {
    let sealed = key.seal(value.original.expose().as_bytes());
    db.prepare_cached("INSERT OR IGNORE INTO originals VALUES (?, ?, ?, ?)")?.execute(params![
        tree.as_str(),
        tag,
        value.kind,
        sealed
    ])?;
    Ok(())
}
