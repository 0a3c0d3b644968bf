//! The hashes that tie each audit record to the one before it, and the `audit_chain` table.
//!
//! The hash has no key, so the trail can be verified after the data key is lost, and by someone who
//! must not hold it. A head that is kept elsewhere exposes whoever recomputes the hashes.

use sha2::{Digest, Sha256};

use super::cell::{Cell, Row, cells, unreadable};
use super::db::Db;
use crate::{Link, Result};

/// The columns that a hash covers, in its order. Stored hashes depend on this never changing. The last
/// is covered only where it is not null.
const HASHED: [&str; 16] = [
    "id", "at_ms", "session", "user", "agent", "phase", "event", "digest", "decision", "policy",
    "reason", "approved", "micros", "steps", "owner", "team",
];

/// How many of those every record brings with it: all but `id` and `team`.
pub const FIELDS: usize = HASHED.len() - 2;

/// Whoever changes the chain takes the lock of this name.
pub const LOCK: &str = "audit";

/// Both ends of the chain.
pub struct Ends {
    pub anchor: Link,
    pub head: Link,
    /// The id of the record that vouches for the anchor.
    pub pruning: Option<i64>,
}

pub async fn ends(db: &Db) -> Result<Ends> {
    let ends = db.first("SELECT * FROM audit_chain", &[], |row| {
        Ok(Ends {
            anchor: Link { id: row.get("anchor_id")?, hash: row.get("anchor_hash")? },
            head: head(row)?,
            pruning: row.get("pruning")?,
        })
    });
    ends.await?.ok_or_else(|| unreadable("head_id"))
}

fn head(row: &dyn Row) -> Result<Link> {
    Ok(Link { id: row.get("head_id")?, hash: row.get("head_hash")? })
}

/// Adds records, each from the values of its [`FIELDS`] and its team. The caller holds [`LOCK`].
pub async fn extend(db: &Db, mut records: Vec<Vec<Cell<'_>>>) -> Result<()> {
    // A row that someone put past the head breaks the chain, and must not also stop new records.
    let sql = "SELECT head_id, head_hash, (SELECT max(id) FROM audit) AS last FROM audit_chain";
    let found = db.first(sql, &[], |row| Ok((head(row)?, row.get::<Option<i64>>("last")?))).await?;
    let (mut head, last) = found.ok_or_else(|| unreadable("head_id"))?;
    head.id = head.id.max(last.unwrap_or(0));
    for values in &mut records {
        let id = head.id.saturating_add(1);
        values.insert(0, Cell::Integer(id));
        head = Link { id, hash: hash(&head, values) };
        values.push(Cell::Text(head.hash.clone().into_bytes().into()));
    }
    db.insert("audit", &[&HASHED[..], &["hash"]].concat(), &records).await?;
    db.run("UPDATE audit_chain SET head_id = ?1, head_hash = ?2", cells![head.id, head.hash]).await
}

/// The link that a row has if it rightly follows `previous`.
pub fn follow(previous: &Link, row: &dyn Row) -> Result<Link> {
    let values = HASHED.iter().map(|column| row.cell(column)).collect::<Result<Vec<_>>>()?;
    Ok(Link { id: row.get("id")?, hash: hash(previous, &values) })
}

/// The link that a row claims to have.
pub fn stored(row: &dyn Row) -> Result<Link> {
    Ok(Link { id: row.get("id")?, hash: row.get("hash").unwrap_or_default() })
}

fn hash(previous: &Link, values: &[Cell<'_>]) -> String {
    let values = if let [rest @ .., Cell::Null] = values { rest } else { values };
    let mut digest = Sha256::new();
    for value in cells![previous.hash].iter().chain(values) {
        encode(value, &mut |bytes| digest.update(bytes));
    }
    checkrein_model::to_hex(&digest.finalize())
}

/// A value is a letter for its type, its length and its bytes, so no two rows read alike.
pub fn encode(value: &Cell<'_>, out: &mut impl FnMut(&[u8])) {
    let mut add = |kind: &[u8], bytes: &[u8]| {
        out(kind);
        out(&(bytes.len() as u64).to_be_bytes());
        out(bytes);
    };
    match value {
        Cell::Null => add(b"n", &[]),
        Cell::Integer(number) => add(b"i", &number.to_be_bytes()),
        Cell::Real(number) => add(b"r", &number.to_be_bytes()),
        Cell::Text(text) => add(b"t", text),
        Cell::Blob(bytes) => add(b"b", bytes),
    }
}

/// Takes one value of a record from the front of what [`encode`] wrote.
pub fn decode<'a>(encoded: &mut &'a [u8]) -> Option<Cell<'a>> {
    let kind = *encoded.split_off_first()?;
    let length = u64::from_be_bytes(encoded.split_off(..8)?.try_into().ok()?);
    let bytes = encoded.split_off(..usize::try_from(length).ok()?)?;
    match kind {
        b'n' => Some(Cell::Null),
        b'i' => Some(Cell::Integer(i64::from_be_bytes(bytes.try_into().ok()?))),
        b't' => Some(Cell::Text(bytes.into())),
        _ => None,
    }
}

/// About how much of a row is read, for the limits on batches.
pub fn size(row: &dyn Row) -> Result<usize> {
    ["event", "reason", "steps"].into_iter().map(|column| row.length(column)).sum()
}
