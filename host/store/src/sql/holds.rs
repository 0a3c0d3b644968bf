//! The `holds` table, of money set aside for requests under way, and the `lapsed_holds` table.

use checkrein_model::{Money, Timestamp, Usage};

use super::cell::cells;
use super::db::Db;
use super::spend;
use crate::Result;

/// For this many days, a process that was wrongly taken for dead can still replace its hold with the true cost.
const DAYS_LAPSED: i64 = 7;

/// A hold of any day counts, since it is charged on the day that it is settled.
pub async fn held(db: &Db, account: &str) -> Result<Money> {
    let sql = "SELECT amount FROM holds WHERE account = ?1";
    let amounts = db.all(sql, cells![account], |row| row.get("amount")).await?;
    Ok(Money(amounts.into_iter().fold(0, u64::saturating_add)))
}

/// Charges the holds of dead processes in full, since the true cost of their requests may never be
/// known. Returns whether there were any.
pub async fn charge_orphans(db: &Db, now: Timestamp) -> Result<bool> {
    let dead = db.dead_holders("holds").await?;
    for holder in &dead {
        db.lock("orphans").await?;
        let sql = "DELETE FROM holds WHERE holder = ?1 RETURNING account, id, day, amount";
        let mut orphans: Vec<(String, String, i64, u64)> = db
            .all(sql, cells![holder], |row| {
                Ok((row.get("account")?, row.get("id")?, row.get("day")?, row.get("amount")?))
            })
            .await?;
        // Every writer changes accounts in sorted order, so that two cannot deadlock.
        orphans.sort();
        for (account, id, day, amount) in orphans {
            spend::add(db, &account, day, Usage { cost: Money(amount), ..Usage::default() })
                .await?;
            db.run(
                "INSERT INTO lapsed_holds VALUES (?1, ?2, ?3, ?4)",
                cells![id, account, day, amount],
            )
            .await?;
        }
        let oldest = now.as_second() / 86_400 - DAYS_LAPSED;
        db.run("DELETE FROM lapsed_holds WHERE day < ?1", cells![oldest]).await?;
    }
    Ok(!dead.is_empty())
}
