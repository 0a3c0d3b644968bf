//! The `holds` table: money set aside for requests under way.

use std::fs::{self, File};
use std::path::PathBuf;

use checkrein_model::{Money, Usage, random_hex};
use rusqlite::{Connection, Result, params};

use super::spend;
use crate::{HoldRequest, Room, StoreError};

/// This process, as the owner of holds. It keeps a file locked, and the kernel unlocks that when
/// the process dies, so the others can tell a dead owner from a slow one.
pub struct Holder {
    id: String,
    /// None for a database in memory, which no other process sees.
    folder: Option<PathBuf>,
    lock: Option<File>,
}

impl Holder {
    pub fn new(folder: Option<PathBuf>) -> Self {
        Self { id: random_hex::<16>(), folder, lock: None }
    }

    /// Must come before the first hold.
    pub fn announce(&mut self) -> crate::Result<()> {
        let Some(folder) = self.folder.as_ref().filter(|_| self.lock.is_none()) else {
            return Ok(());
        };
        let locked = fs::create_dir_all(folder)
            .and_then(|()| File::create(folder.join(&self.id)))
            .and_then(|file| file.lock().map(|()| file));
        let failed = |error| StoreError::Database(format!("{}: {error}", folder.display()));
        self.lock = Some(locked.map_err(failed)?);
        Ok(())
    }

    fn has_died(&self, other: &str) -> bool {
        let Some(path) = self.folder.as_ref().map(|folder| folder.join(other)) else {
            return false;
        };
        match File::open(&path) {
            Ok(file) => file.try_lock().is_ok() && fs::remove_file(path).is_ok(),
            Err(error) => error.kind() == std::io::ErrorKind::NotFound,
        }
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        if let Some(folder) = self.folder.as_ref().filter(|_| self.lock.is_some()) {
            // A file that is left is empty, and harms nothing.
            _ = fs::remove_file(folder.join(&self.id));
        }
    }
}

/// Takes the hold, or else returns the room under each cap.
pub fn take(db: &Connection, holder: &Holder, hold: &HoldRequest) -> Result<Option<Vec<Room>>> {
    charge_orphans(db, holder)?;
    let mut rooms = Vec::new();
    for cap in &hold.caps {
        let Usage { cost: spent, doubtful, .. } = spend::since(db, &cap.account, cap.since_day)?;
        rooms.push(Room { limit: cap.limit, spent, doubtful, held: held(db, &cap.account)? });
    }
    if rooms.iter().any(|room| room.now() < hold.amount) {
        return Ok(Some(rooms));
    }
    let amount = i64::try_from(hold.amount.0).unwrap_or(i64::MAX);
    for account in &hold.accounts {
        db.prepare_cached("INSERT INTO holds VALUES (?, ?, ?, ?, ?)")?
            .execute(params![account, hold.id, holder.id, hold.day, amount])?;
    }
    Ok(None)
}

pub fn release(db: &Connection, id: &str) -> Result<()> {
    db.prepare_cached("DELETE FROM holds WHERE id = ?")?.execute([id]).map(drop)
}

/// A hold of any day counts, since it is charged on the day that it is settled.
pub fn held(db: &Connection, account: &str) -> Result<Money> {
    db.prepare_cached("SELECT amount FROM holds WHERE account = ?")?
        .query_map([account], |row| row.get::<_, i64>(0))?
        .try_fold(Money(0), |sum, amount| Ok(Money(sum.0.saturating_add(amount?.unsigned_abs()))))
}

/// Nobody will learn what a dead process's requests cost, so each is charged its worst case.
pub fn charge_orphans(db: &Connection, holder: &Holder) -> Result<()> {
    let others: Vec<String> = db
        .prepare_cached("SELECT DISTINCT holder FROM holds WHERE holder != ?")?
        .query_map([&holder.id], |row| row.get(0))?
        .collect::<Result<_>>()?;
    for dead in others.iter().filter(|other| holder.has_died(other)) {
        let orphans: Vec<(String, i64, i64)> = db
            .prepare_cached("DELETE FROM holds WHERE holder = ? RETURNING account, day, amount")?
            .query_map([dead], |row| row.try_into())?
            .collect::<Result<_>>()?;
        for (account, day, amount) in orphans {
            let usage = Usage { cost: Money(amount.unsigned_abs()), ..Usage::default() };
            spend::add(db, &account, day, usage)?;
        }
    }
    Ok(())
}
