//! The `holds` table: money set aside for requests under way.

use checkrein_model::{Money, Usage};

use super::cell::cells;
use super::db::Db;
use super::spend;
use crate::{HoldRequest, Result, Room};

/// Takes the hold, or else returns the room under each cap.
pub fn take(db: &dyn Db, hold: &HoldRequest) -> Result<Option<Vec<Room>>> {
    charge_orphans(db)?;
    let mut rooms = Vec::new();
    for cap in &hold.caps {
        let Usage { cost: spent, doubtful, .. } = spend::since(db, &cap.account, cap.since_day)?;
        rooms.push(Room { limit: cap.limit, spent, doubtful, held: held(db, &cap.account)? });
    }
    if rooms.iter().any(|room| room.now() < hold.amount) {
        return Ok(Some(rooms));
    }
    for account in &hold.accounts {
        db.run(
            "INSERT INTO holds VALUES (?1, ?2, ?3, ?4, ?5)",
            cells![account, hold.id, db.holder()?, hold.day, hold.amount.0],
        )?;
    }
    Ok(None)
}

pub fn release(db: &dyn Db, id: &str) -> Result<()> {
    db.run("DELETE FROM holds WHERE id = ?1", cells![id])
}

/// A hold of any day counts, since it is charged on the day that it is settled.
pub fn held(db: &dyn Db, account: &str) -> Result<Money> {
    let amounts =
        db.all("SELECT amount FROM holds WHERE account = ?1", cells![account], |row| {
            row.get("amount")
        })?;
    Ok(Money(amounts.into_iter().fold(0, u64::saturating_add)))
}

/// Nobody will learn what a dead process's requests cost, so each is charged its worst case.
pub fn charge_orphans(db: &dyn Db) -> Result<()> {
    for dead in db.dead_holders("holds")? {
        let sql = "DELETE FROM holds WHERE holder = ?1 RETURNING account, day, amount";
        let orphans = db.all(sql, cells![dead], |row| {
            Ok((row.get::<String>("account")?, row.get("day")?, row.get("amount")?))
        })?;
        for (account, day, amount) in orphans {
            spend::add(db, &account, day, Usage { cost: Money(amount), ..Usage::default() })?;
        }
    }
    Ok(())
}
