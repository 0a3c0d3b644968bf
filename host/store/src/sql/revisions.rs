//! The `revisions` table.

use super::cell::cells;
use super::db::Db;
use crate::{Result, StoreError, Subject};

/// There is no row until a revision is first raised.
pub async fn read(db: &Db, subject: &Subject) -> Result<i64> {
    let sql = "SELECT number FROM revisions WHERE subject = ?1";
    Ok(db.first(sql, cells![subject.name()], |row| row.get("number")).await?.unwrap_or(0))
}

/// Gives the new number.
pub async fn raise(db: &Db, subject: &Subject) -> Result<i64> {
    let sql = "INSERT INTO revisions VALUES (?1, 1)
               ON CONFLICT (subject) DO UPDATE SET number = revisions.number + 1 RETURNING number";
    Ok(db.all(sql, cells![subject.name()], |row| row.get::<i64>("number")).await?.iter().sum())
}

/// Raises a revision, and fails the transaction if someone else has since it was `seen`.
pub async fn advance(db: &Db, subject: Subject, seen: i64) -> Result<()> {
    if raise(db, &subject).await? == seen + 1 { Ok(()) } else { Err(StoreError::Overtaken) }
}
