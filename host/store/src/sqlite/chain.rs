//! The hashes that tie each audit record to the one before it, and the `audit_chain` table.
//!
//! The hash has no key, so the trail can be verified after the data key is lost, and by someone who
//! must not hold it. A head that is kept elsewhere exposes whoever recomputes the hashes.

use std::sync::LazyLock;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, Result, Row, params, params_from_iter};
use sha2::{Digest, Sha256};

use crate::Link;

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

pub fn ends(db: &Connection) -> Result<Ends> {
    db.prepare_cached("SELECT * FROM audit_chain")?.query_row([], |row| {
        Ok(Ends {
            anchor: Link { id: row.get(0)?, hash: row.get(1)? },
            head: Link { id: row.get(2)?, hash: row.get(3)? },
            pruning: row.get(4)?,
        })
    })
}

/// Adds a record, from the values of the [`HASHED`] columns after `id`.
pub fn extend(db: &Connection, fields: [ValueRef<'_>; HASHED.len() - 1]) -> Result<()> {
    static INSERT: LazyLock<String> = LazyLock::new(|| {
        let (columns, marks) = (HASHED.join(", "), "?, ".repeat(HASHED.len()));
        format!("INSERT INTO audit ({columns}, hash) VALUES ({marks}?)")
    });
    let head = ends(db)?.head;
    // A row that someone put past the head breaks the chain, and must not also stop decisions.
    let last: Option<i64> =
        db.prepare_cached("SELECT max(id) FROM audit")?.query_row([], |row| row.get(0))?;
    let id = head.id.max(last.unwrap_or(0)).saturating_add(1);
    let values = || [ValueRef::Integer(id)].into_iter().chain(fields);
    let hash = hash(&head, values());
    let row = values().chain([hash.as_str().into()]);
    db.prepare_cached(&INSERT)?.execute(params_from_iter(row))?;
    set_head(db, &Link { id, hash })
}

/// The link that a row has if it rightly follows `previous`.
pub fn follow(previous: &Link, row: &Row<'_>) -> Result<Link> {
    let values = HASHED.iter().map(|column| row.get_ref(*column)).collect::<Result<Vec<_>>>()?;
    Ok(Link { id: row.get("id")?, hash: hash(previous, values) })
}

/// The link that a row claims to have.
pub fn stored(row: &Row<'_>) -> Result<Link> {
    let hash = row.get_ref("hash")?.as_str().unwrap_or_default().into();
    Ok(Link { id: row.get("id")?, hash })
}

/// Chains the records of a format that had no hashes.
pub fn link_all(db: &Connection) -> Result<()> {
    let mut head = Link::default();
    let mut next = db.prepare("SELECT * FROM audit WHERE id > ? ORDER BY id LIMIT 1")?;
    let mut update = db.prepare("UPDATE audit SET hash = ? WHERE id = ?")?;
    loop {
        match next.query_row([head.id], |row| follow(&head, row)) {
            Err(rusqlite::Error::QueryReturnedNoRows) => return set_head(db, &head),
            link => head = link?,
        }
        update.execute(params![head.hash, head.id])?;
    }
}

fn set_head(db: &Connection, head: &Link) -> Result<()> {
    let mut update = db.prepare_cached("UPDATE audit_chain SET head_id = ?, head_hash = ?")?;
    update.execute(params![head.id, head.hash]).map(drop)
}

/// Each value is a letter for its type, its length and its bytes, so no two rows read alike.
fn hash<'a>(previous: &Link, values: impl IntoIterator<Item = ValueRef<'a>>) -> String {
    let mut digest = Sha256::new();
    let mut add = |kind: &[u8], bytes: &[u8]| {
        digest.update(kind);
        digest.update((bytes.len() as u64).to_be_bytes());
        digest.update(bytes);
    };
    add(b"t", previous.hash.as_bytes());
    for value in values {
        match value {
            ValueRef::Null => add(b"n", &[]),
            ValueRef::Integer(number) => add(b"i", &number.to_be_bytes()),
            ValueRef::Real(number) => add(b"r", &number.to_be_bytes()),
            ValueRef::Text(text) => add(b"t", text),
            ValueRef::Blob(bytes) => add(b"b", bytes),
        }
    }
    hex::encode(digest.finalize())
}

/// About how much of a row is read, for the limits on batches.
pub fn size(row: &Row<'_>) -> Result<usize> {
    let length = |column| Ok(row.get_ref(column)?.as_bytes().map_or(0, <[u8]>::len));
    ["event", "reason", "steps"].into_iter().map(length).sum()
}
