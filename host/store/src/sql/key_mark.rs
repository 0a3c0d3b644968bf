//! Tells the data key that a store was written with from any other.

use super::cell::cells;
use super::db::Db;
use crate::{DataKey, Result, StoreError};

/// The row of `settings` that holds the mark.
pub const KEY_MARK: &str = "data key";

const SEALED: &str =
    "SELECT sealed FROM originals UNION ALL SELECT value FROM state WHERE sealed = 1
                      UNION ALL SELECT sealed FROM approvals WHERE sealed IS NOT NULL";

/// Refuses any other key than the store's. A store with no mark gets this key's, unless it holds
/// encrypted values and this key opens none.
pub async fn check(db: &Db, key: &DataKey) -> Result<()> {
    db.lock(KEY_MARK).await?;
    let own = format!("\"{}\"", key.derive(KEY_MARK).hex());
    let mark: Option<String> = db
        .first("SELECT value FROM settings WHERE name = ?1", cells![KEY_MARK], |row| {
            row.get("value")
        })
        .await?;
    let mut fits = mark.as_ref().is_none_or(|mark| *mark == own);
    if mark.is_none() {
        db.each(SEALED, &[], &mut |row| {
            fits = key.open(&row.get::<Vec<u8>>("sealed")?).is_ok();
            Ok(!fits)
        })
        .await?;
    }
    if !fits {
        let remedy = "this database was first used with another. Put that one back, in `checkrein.key` or in \
                      the variable that `store.key_env` names. Every replica needs it";
        return Err(StoreError::Key(remedy.into()));
    }
    db.run("INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO NOTHING", cells![KEY_MARK, own])
        .await
}
