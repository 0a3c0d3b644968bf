//! The hashes that tie each audit record to the one before it, and the `audit_chain` table.
//!
//! The hash has no key, so the trail can be verified after the data key is lost, and by someone who
//! must not hold it. A head that is kept elsewhere exposes whoever recomputes the hashes.

use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::cell::{Cell, Row, ToCell, cells, unreadable};
use super::db::{Db, insertion};
use crate::{Link, Result};

/// The columns that a hash covers, in its order. Stored hashes depend on this never changing.
const HASHED: [&str; 15] = [
    "id", "at_ms", "session", "user", "agent", "phase", "event", "digest", "decision", "policy",
    "reason", "approved", "micros", "steps", "owner",
];

/// Both ends of the chain.
pub struct Ends {
    pub anchor: Link,
    pub head: Link,
    /// The id of the record that vouches for the anchor.
    pub pruning: Option<i64>,
}

pub fn ends(db: &dyn Db) -> Result<Ends> {
    let ends = db.first("SELECT * FROM audit_chain", &[], |row| {
        Ok(Ends {
            anchor: Link { id: row.get("anchor_id")?, hash: row.get("anchor_hash")? },
            head: head(row)?,
            pruning: row.get("pruning")?,
        })
    });
    ends?.ok_or_else(|| unreadable("head_id"))
}

fn head(row: &dyn Row) -> Result<Link> {
    Ok(Link { id: row.get("head_id")?, hash: row.get("head_hash")? })
}

/// Adds a record, from the values of the [`HASHED`] columns after `id`.
pub fn extend(db: &dyn Db, fields: &[Cell<'_>; HASHED.len() - 1]) -> Result<()> {
    static INSERT: LazyLock<String> =
        LazyLock::new(|| insertion("audit", &[&HASHED[..], &["hash"]].concat()));
    // A row that someone put past the head breaks the chain, and must not also stop decisions.
    let sql = "SELECT head_id, head_hash, (SELECT max(id) FROM audit) AS last FROM audit_chain";
    let found = db.first(sql, &[], |row| Ok((head(row)?, row.get::<Option<i64>>("last")?)))?;
    let (head, last) = found.ok_or_else(|| unreadable("head_id"))?;
    let id = head.id.max(last.unwrap_or(0)).saturating_add(1);
    let mut values = [&[Cell::Integer(id)], &fields[..]].concat();
    let link = Link { id, hash: hash(&head, &values) };
    values.push(link.hash.cell());
    db.run(&INSERT, &values)?;
    set_head(db, &link)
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

/// Chains the records of a format that had no hashes.
pub fn link_all(db: &dyn Db) -> Result<()> {
    let (mut head, next) =
        (Link::default(), "SELECT * FROM audit WHERE id > ?1 ORDER BY id LIMIT 1");
    while let Some(link) = db.first(next, cells![head.id], |row| follow(&head, row))? {
        db.run("UPDATE audit SET hash = ?1 WHERE id = ?2", cells![link.hash, link.id])?;
        head = link;
    }
    set_head(db, &head)
}

fn set_head(db: &dyn Db, head: &Link) -> Result<()> {
    db.run("UPDATE audit_chain SET head_id = ?1, head_hash = ?2", cells![head.id, head.hash])
}

/// Each value is a letter for its type, its length and its bytes, so no two rows read alike.
fn hash(previous: &Link, values: &[Cell<'_>]) -> String {
    let mut digest = Sha256::new();
    let mut add = |kind: &[u8], bytes: &[u8]| {
        digest.update(kind);
        digest.update((bytes.len() as u64).to_be_bytes());
        digest.update(bytes);
    };
    add(b"t", previous.hash.as_bytes());
    for value in values {
        match value {
            Cell::Null => add(b"n", &[]),
            Cell::Integer(number) => add(b"i", &number.to_be_bytes()),
            Cell::Real(number) => add(b"r", &number.to_be_bytes()),
            Cell::Text(text) => add(b"t", text),
            Cell::Blob(bytes) => add(b"b", bytes),
        }
    }
    hex::encode(digest.finalize())
}

/// About how much of a row is read, for the limits on batches.
pub fn size(row: &dyn Row) -> Result<usize> {
    ["event", "reason", "steps"].into_iter().map(|column| row.length(column)).sum()
}
