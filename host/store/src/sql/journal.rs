//! The `journal` table: audit records that are committed, and not yet in the chain.
//!
//! A row holds the records of one batch, and the table has no index. So a commit costs little, and
//! waits for no other.

use super::cell::{Cell, ToCell, cells, unreadable};
use super::chain::{self, FIELDS};
use super::db::{Db, Dialect};
use super::steps;
use crate::{AuditRecord, Result};

/// How much is moved in one transaction, during which SQLite takes no other write.
const STEP_ROWS: usize = 128;
const STEP_BYTES: usize = 1 << 20;

pub const APPEND: &str = "INSERT INTO journal (records) VALUES (?1)";

/// Adds the fields of a record of `owner`'s session to a row, each in the form that is hashed. The team
/// is left out if there is none.
pub fn encode(row: &mut Vec<u8>, record: &AuditRecord, owner: Option<&str>) {
    let AuditRecord {
        at,
        session,
        user,
        team,
        agent,
        phase,
        event,
        digest,
        decision,
        policy,
        reason,
        approved,
        micros,
        steps,
    } = record;
    let steps = steps::write(steps);
    row.reserve(event.as_str().len() + steps.len() + 512);
    let mut add = |cell: &Cell<'_>| chain::encode(cell, &mut |bytes| row.extend_from_slice(bytes));
    cells![
        at,
        session,
        user,
        agent,
        phase,
        event,
        digest,
        decision.name(),
        policy,
        reason,
        approved,
        micros
    ]
    .iter()
    .for_each(&mut add);
    add(&Cell::Text(steps.into()));
    add(&owner.cell());
    team.iter().for_each(|team| add(&team.cell()));
}

/// The fields of each record in a row.
pub fn decode(mut row: &[u8]) -> Result<Vec<Vec<Cell<'_>>>> {
    let mut records = Vec::new();
    while !row.is_empty() {
        let fields: Option<_> = (0..FIELDS).map(|_| chain::decode(&mut row)).collect();
        // A record begins with an integer, so text that follows one is its team.
        let team = if row.starts_with(b"t") { chain::decode(&mut row) } else { Some(Cell::Null) };
        let (mut fields, team): (Vec<_>, _) =
            fields.zip(team).ok_or_else(|| unreadable("records"))?;
        fields.push(team);
        records.push(fields);
    }
    Ok(records)
}

/// Adds the record of a change.
pub async fn append(db: &Db, change: &AuditRecord) -> Result<()> {
    let sql = r#"SELECT "user", team FROM sessions WHERE id = ?1"#;
    let session: Option<(String, Option<String>)> = db
        .first(sql, cells![change.session], |row| Ok((row.get("user")?, row.get("team")?)))
        .await?;
    let (owner, team) = session.unzip();
    let change = AuditRecord { team: change.team.clone().or(team.flatten()), ..change.clone() };
    let mut row = Vec::new();
    encode(&mut row, &change, owner.as_deref());
    db.run(APPEND, cells![row]).await
}

pub async fn is_empty(db: &Db) -> Result<bool> {
    Ok(db.first("SELECT id FROM journal ORDER BY id LIMIT 1", &[], |_| Ok(())).await?.is_none())
}

/// Moves the oldest rows into the chain. Returns whether more may be waiting.
pub async fn move_to_chain(db: &Db) -> Result<bool> {
    db.lock(chain::LOCK).await?;
    let sql = format!(
        "SELECT id, CAST(length(records) AS BIGINT) AS size FROM journal ORDER BY id LIMIT {STEP_ROWS}"
    );
    let waiting: Vec<(i64, u64)> =
        db.all(&sql, &[], |row| Ok((row.get("id")?, row.get("size")?))).await?;
    let mut bytes = 0;
    let fits = |(_, size): &&(i64, u64)| {
        let before = bytes;
        bytes += *size as usize;
        before < STEP_BYTES
    };
    let Some((last, _)) = waiting.iter().take_while(fits).last() else { return Ok(false) };
    let sql = match db.dialect() {
        // A row with a lower id may have been committed meanwhile, so the rows to move are those that
        // the deletion returns.
        Dialect::Postgres => "DELETE FROM journal WHERE id <= ?1 RETURNING id, records",
        // `RETURNING` would first copy every row into a table of its own.
        Dialect::Sqlite => "SELECT id, records FROM journal WHERE id <= ?1",
    };
    let mut rows: Vec<(i64, Vec<u8>)> =
        db.all(sql, cells![last], |row| Ok((row.get("id")?, row.get("records")?))).await?;
    if db.dialect() == Dialect::Sqlite {
        db.run("DELETE FROM journal WHERE id <= ?1", cells![last]).await?;
    }
    rows.sort_unstable_by_key(|(id, _)| *id);
    let mut records = Vec::new();
    for (_, row) in &rows {
        records.extend(decode(row)?);
    }
    chain::extend(db, records).await?;
    Ok(waiting.len() == STEP_ROWS || bytes >= STEP_BYTES)
}
