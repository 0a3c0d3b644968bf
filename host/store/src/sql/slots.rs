//! The `slots` table: requests to providers, counted across processes.

use super::cell::cells;
use super::db::Db;
use crate::{Result, SlotRequest};

const MINUTE_MS: i64 = 60_000;

pub async fn take(db: &Db, slot: &SlotRequest) -> Result<bool> {
    db.lock("slots").await?;
    for dead in db.dead_holders("slots WHERE is_open = 1").await? {
        db.run("UPDATE slots SET is_open = 0 WHERE holder = ?1", cells![dead]).await?;
    }
    // Slots that began in the future are moved to the present. After the clock is put back, they would
    // otherwise count until it had caught up.
    let sql = "UPDATE slots SET began_ms = ?1 WHERE began_ms > ?2";
    db.run(sql, cells![slot.at, slot.at.as_millisecond() + MINUTE_MS]).await?;
    let minute_ago = slot.at.as_millisecond() - MINUTE_MS;
    db.run("DELETE FROM slots WHERE is_open = 0 AND began_ms <= ?1", cells![minute_ago]).await?;
    let sql = "SELECT count(*) FILTER (WHERE is_open = 1) AS open, count(*) FILTER (WHERE began_ms > ?2) AS recent
               FROM slots WHERE provider = ?1";
    let counts = db
        .first(sql, cells![slot.provider, minute_ago], |row| {
            Ok((row.get::<u64>("open")?, row.get::<u64>("recent")?))
        })
        .await?;
    let (open, recent) = counts.unwrap_or_default();
    let fits = slot.most_open.is_none_or(|most| open < most)
        && slot.most_per_minute.is_none_or(|most| recent < most);
    if fits {
        db.run(
            "INSERT INTO slots VALUES (?1, ?2, ?3, ?4, 1)",
            cells![slot.id, slot.provider, db.holder()?, slot.at],
        )
        .await?;
    }
    Ok(fits)
}

pub async fn free(db: &Db, id: &str) -> Result<()> {
    db.run("UPDATE slots SET is_open = 0 WHERE id = ?1", cells![id]).await
}
