//! The `originals` table: masked values, encrypted.

use std::collections::HashMap;

use checkrein_model::{Masked, Secret, SessionId};

use super::cell::cells;
use super::db::Db;
use crate::{DataKey, Result};

pub fn all(db: &dyn Db, key: &DataKey, tree: &SessionId) -> Result<HashMap<String, Masked>> {
    let values =
        db.all("SELECT tag, kind, sealed FROM originals WHERE tree = ?1", cells![tree], |row| {
            let original =
                Secret::new(String::from_utf8_lossy(&key.open(&row.get::<Vec<u8>>("sealed")?)?));
            Ok((row.get("tag")?, Masked { kind: row.get("kind")?, original }))
        });
    Ok(values?.into_iter().collect())
}

pub fn keep(db: &dyn Db, key: &DataKey, tree: &SessionId, tag: &str, value: &Masked) -> Result<()> {
    let sealed = key.seal(value.original.expose().as_bytes());
    db.run(
        "INSERT INTO originals VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
        cells![tree, tag, value.kind, sealed],
    )
}
