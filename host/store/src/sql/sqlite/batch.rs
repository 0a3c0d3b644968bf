//! Committing a batch, and loading a session's state. `commit_batch` does the same on PostgreSQL.

use checkrein_model::{Json, Money, Usage};

use super::Connection;
use crate::sql::cell::{Cell, ToCell, cells};
use crate::sql::state::Loader;
use crate::sql::{journal, spend};
use crate::{
    Batch, CapBalance, Charge, Committed, DataKey, HoldRequest, LoadedState, Result, StateKey,
    StateSelection, StoreError, StoredValue,
};

const LOAD: &str = "
    SELECT 'revision' AS kind, subject AS place, NULL AS owner, NULL AS key, NULL AS detail, NULL AS bytes, number
    FROM revisions WHERE subject IN (SELECT value FROM json_each(?1))
    UNION ALL SELECT 'state', holder, owner, key, version, value, sealed
    FROM state WHERE holder IN (SELECT value FROM json_each(?2))
    UNION ALL SELECT 'memo', NULL, NULL, key, value, NULL, NULL FROM memos WHERE session = ?3 AND revision > ?5
    UNION ALL SELECT 'original', NULL, NULL, tag, kind, sealed, NULL FROM originals WHERE tree = ?4 AND revision > ?5";

/// Reads four at a time, since starting a statement costs more than a lookup does.
const REVISIONS: &str = "SELECT
    ifnull((SELECT number FROM revisions WHERE subject = ?1), 0), ifnull((SELECT number FROM revisions WHERE subject = ?2), 0),
    ifnull((SELECT number FROM revisions WHERE subject = ?3), 0), ifnull((SELECT number FROM revisions WHERE subject = ?4), 0)";

const SPENT: &str = "SELECT input_tokens, output_tokens, cache_read, cache_write, cost_nano_usd, unpriced_tokens,
    saved_nano_usd, doubtful_nano_usd, assumed_nano_usd FROM spend WHERE account = ?1 AND day >= ?2";

pub fn load(db: &Connection, selection: &StateSelection, key: &DataKey) -> Result<LoadedState> {
    let mut loader = Loader::new(selection);
    let subjects = Json::of(&Vec::from_iter(loader.subjects.iter().map(|(name, _)| name)));
    let holders = Json::of(&Vec::from_iter(loader.holders.iter().map(|(name, _)| name)));
    let (session, root) = (selection.session(), selection.root());
    db.each(LOAD, cells![subjects, holders, session, root, selection.since], &mut |row| {
        loader.take(row, key).map(|()| true)
    })?;
    Ok(loader.finish())
}

/// `records` are the batch's, as the journal takes them.
pub fn commit(db: &Connection, batch: &Batch, records: &[u8], key: &DataKey) -> Result<Committed> {
    if let Some(token) = &batch.token {
        let sql = "SELECT 1 FROM tokens WHERE id = ?1 AND revoked_ms IS NULL";
        if db.counts::<1>(sql, cells![token])?.is_empty() {
            return Err(StoreError::Revoked);
        }
    }
    if !still_holds(db, batch)? {
        let spend =
            batch.spend.iter().map(|it| spent(db, &it.account, it.since_day).map(spend::usage));
        let loaded = LoadedState {
            spend: spend.collect::<Result<_>>()?,
            ..load(db, &batch.selection, key)?
        };
        return Ok(Committed::Stale(loaded.into()));
    }
    for check in batch.checks.iter().filter(|check| check.raises) {
        let sql =
            "INSERT INTO revisions VALUES (?1, ?2) ON CONFLICT (subject) DO UPDATE SET number = ?2";
        db.execute(sql, cells![check.subject.name(), check.seen + 1])?;
    }
    batch.writes.iter().try_for_each(|(at, value)| write(db, at, value.as_ref(), key))?;
    let (selection, revision) = (&batch.selection, batch.next_revision());
    for (name, value) in &batch.memos {
        let sql = "INSERT INTO memos (session, key, value, revision) VALUES (?1, ?2, ?3, ?4) ON CONFLICT (session, key) DO UPDATE SET value = ?3, revision = ?4";
        db.execute(sql, cells![selection.session(), name.hex(), **value, revision])?;
    }
    for (tag, value) in &batch.originals {
        let sql = "INSERT INTO originals VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        let sealed = key.seal(value.original.expose().as_bytes());
        db.execute(sql, cells![selection.root(), tag, value.kind, sealed, revision])?;
    }
    if !records.is_empty() {
        db.execute(journal::APPEND, &[Cell::Blob(records.into())])?;
    }
    batch.charge.iter().try_for_each(|it| charge(db, it))?;
    batch.hold.as_ref().map_or(Ok(Committed::Whole), |it| hold(db, it))
}

fn still_holds(db: &Connection, batch: &Batch) -> Result<bool> {
    for checks in batch.checks.chunks(4) {
        let subjects = [0, 1, 2, 3].map(|at| checks.get(at).map(|check| check.subject.name()));
        let numbers = db.counts::<4>(REVISIONS, &subjects.each_ref().map(ToCell::cell))?.concat();
        if checks.iter().zip(numbers).any(|(check, number)| i64::try_from(number) != Ok(check.seen))
        {
            return Ok(false);
        }
    }
    for read in &batch.spend {
        if spent(db, &read.account, read.since_day)? != spend::counts_of(read.usage) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn spent(db: &Connection, account: &str, since_day: i64) -> Result<spend::Counts> {
    Ok(db.counts(SPENT, cells![account, since_day])?.into_iter().fold([0; 9], spend::plus))
}

fn write(db: &Connection, at: &StateKey, value: Option<&StoredValue>, key: &DataKey) -> Result<()> {
    let holder = at.holder.name();
    let Some(StoredValue { bytes, version, sealed }) = value else {
        let sql = "DELETE FROM state WHERE holder = ?1 AND owner = ?2 AND key = ?3";
        return db.execute(sql, cells![holder, *at.owner, at.key]).map(drop);
    };
    let encrypted = sealed.then(|| key.seal(bytes));
    let sql = "INSERT INTO state VALUES (?2, ?1, ?3, ?4, ?5, ?6)
               ON CONFLICT (holder, owner, key) DO UPDATE SET value = ?4, sealed = ?5, version = ?6";
    let bytes = encrypted.as_ref().unwrap_or(bytes);
    db.execute(sql, cells![holder, *at.owner, at.key, bytes, sealed, version]).map(drop)
}

fn charge(db: &Connection, Charge { accounts, day, usage, hold }: &Charge) -> Result<()> {
    if let Some(id) = hold {
        let mut freed = 0;
        for account in accounts {
            freed += db
                .execute("DELETE FROM holds WHERE account = ?1 AND id = ?2", cells![account, id])?;
        }
        if freed == 0 && !refund(db, id)? {
            return Ok(());
        }
    }
    let [a, b, c, d, e, f, g, h, i] = spend::counts_of(*usage);
    for account in accounts.iter().filter(|_| *usage != Usage::default()) {
        db.execute(&spend::ADD, cells![account, day, a, b, c, d, e, f, g, h, i])?;
    }
    Ok(())
}

/// Takes back a hold that was charged in full. Returns false if there is none.
fn refund(db: &Connection, hold: &str) -> Result<bool> {
    let sql = "UPDATE spend SET cost_nano_usd = max(0, cost_nano_usd - lapsed.amount) FROM lapsed_holds AS lapsed
               WHERE lapsed.id = ?1 AND spend.account = lapsed.account AND spend.day = lapsed.day";
    db.execute(sql, cells![hold])?;
    Ok(db.execute("DELETE FROM lapsed_holds WHERE id = ?1", cells![hold])? > 0)
}

fn hold(db: &Connection, hold: &HoldRequest) -> Result<Committed> {
    let mut rooms = Vec::new();
    for cap in &hold.caps {
        let Usage { cost, doubtful, .. } = spend::usage(spent(db, &cap.account, cap.since_day)?);
        let held = db.counts("SELECT amount FROM holds WHERE account = ?1", cells![cap.account])?;
        let held = Money(held.into_iter().fold(0, |sum, [amount]| amount.saturating_add(sum)));
        rooms.push(CapBalance { limit: cap.limit, spent: cost, doubtful, held });
    }
    if rooms.iter().any(|room| room.now() < hold.amount) {
        return Ok(Committed::WithoutHold(rooms));
    }
    for account in &hold.accounts {
        let sql = "INSERT INTO holds VALUES (?1, ?2, ?3, ?4, ?5)";
        db.execute(sql, cells![account, hold.id, db.process.register()?, hold.day, hold.amount.0])?;
    }
    Ok(Committed::Whole)
}
