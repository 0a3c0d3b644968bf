//! The `revisions` table.

use std::collections::HashMap;

use super::cell::{ToCell, cells};
use super::db::{Db, marks};
use crate::{Result, StoreError, Subject};

fn name(subject: &Subject) -> String {
    match subject {
        Subject::Rules => "rules".into(),
        Subject::Session(id) => format!("session:{id}"),
        Subject::Vault(id) => format!("vault:{id}"),
    }
}

pub fn read(db: &dyn Db, subjects: &[Subject]) -> Result<Vec<i64>> {
    let names: Vec<String> = subjects.iter().map(name).collect();
    let sql = format!("SELECT * FROM revisions WHERE subject IN ({})", marks(names.len()));
    let values: Vec<_> = names.iter().map(ToCell::cell).collect();
    let found = db.all(&sql, &values, |row| Ok((row.get("subject")?, row.get("number")?)))?;
    let found: HashMap<String, i64> = found.into_iter().collect();
    Ok(names.iter().map(|name| found.get(name).copied().unwrap_or(0)).collect())
}

pub fn raise(db: &dyn Db, subject: &Subject) -> Result<()> {
    let sql = "INSERT INTO revisions VALUES (?1, 1) ON CONFLICT (subject) DO UPDATE SET number = revisions.number + 1";
    db.run(sql, cells![name(subject)])
}

/// Raises a revision, unless someone else has since it was `seen`.
pub fn advance(db: &dyn Db, subject: Subject, seen: i64) -> Result<()> {
    if read(db, std::slice::from_ref(&subject))? != [seen] {
        return Err(StoreError::Overtaken);
    }
    raise(db, &subject)
}
