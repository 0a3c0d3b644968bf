//! Verifying the hash chain, a batch at a time.

use super::cell::{Row, cells};
use super::chain::{self, Ends};
use super::db::Db;
use super::{prune, steps};
use crate::{Break, Link, Result, Verification};

const BATCH_RECORDS: usize = 2000;
const BATCH_BYTES: usize = 16 << 20;

const ALTERED: &str = "this record was changed, moved or inserted";
const MISSING: &str = "this record is missing";
const UNVOUCHED: &str = "the records up to this one were removed, and no pruning accounts for it";
const REWRITTEN: &str = "this record does not have the expected hash, so the trail was rewritten";
const EXPECTED_PRUNED: &str =
    "the expected record has been pruned, so it proves nothing; expect a later head";

/// A verification under way.
#[derive(Default)]
pub struct Verifier {
    pub found: Verification,
    /// A link that the verification has yet to reach.
    pub expected: Option<Link>,
    pub is_over: bool,
}

impl Verifier {
    /// Takes one batch. Records may be added and pruned between batches.
    pub async fn advance(mut self, db: &Db) -> Result<Self> {
        self.is_over = true;
        self.found.broken = self.first_break(db).await?;
        Ok(self)
    }

    async fn first_break(&mut self, db: &Db) -> Result<Option<Break>> {
        let broken = |id, cause| Ok(Some(Break { id, cause }));
        let ends = chain::ends(db).await?;
        self.found.anchor = (ends.anchor != Link::default()).then(|| ends.anchor.clone());
        if !is_vouched_for(db, &ends).await? {
            return broken(ends.anchor.id, UNVOUCHED);
        }
        let first: Option<i64> =
            db.first("SELECT id FROM audit ORDER BY id LIMIT 1", &[], |row| row.get("id")).await?;
        if let Some(id) = first.filter(|id| *id <= ends.anchor.id) {
            return broken(id, ALTERED);
        }
        if self.found.head.id <= ends.anchor.id
            && let Some(fault) = self.reach(ends.anchor, EXPECTED_PRUNED)
        {
            return Ok(Some(fault));
        }

        let sources = steps::sound_sources(db).await?;
        let has_sources = |row: &dyn Row| {
            let steps: Vec<steps::StoredStep> = row.json("steps").unwrap_or_default();
            steps.iter().filter_map(|step| step.by.as_ref()).all(|id| sources.contains(id))
        };
        let sql = format!("SELECT * FROM audit WHERE id > ?1 ORDER BY id LIMIT {BATCH_RECORDS}");
        let (after, mut fault, mut records, mut bytes) = (self.found.head.id, None, 0, 0);
        db.each(&sql, cells![after], &mut |row| {
            let (link, next) = (chain::follow(&self.found.head, row)?, self.found.head.id + 1);
            fault = if link.id > ends.head.id || !has_sources(row) {
                Some(Break { id: link.id, cause: ALTERED })
            } else if link != chain::stored(row)? {
                Some(Break { id: next, cause: if link.id == next { ALTERED } else { MISSING } })
            } else {
                self.reach(link, MISSING)
            };
            if fault.is_none() {
                self.found.records += 1;
                (records, bytes) = (records + 1, bytes + chain::size(row)?);
                self.is_over = records < BATCH_RECORDS && bytes < BATCH_BYTES;
            }
            Ok(fault.is_none() && self.is_over)
        })
        .await?;
        if fault.is_some() || !self.is_over {
            return Ok(fault);
        }
        let last = &self.found.head;
        match last.id < ends.head.id || self.expected.is_some() {
            true => broken(last.id.saturating_add(1), MISSING),
            false if *last != ends.head => broken(last.id, ALTERED),
            false => Ok(None),
        }
    }

    /// Moves on to a link. `skipped` is the cause if the expected one lies before it.
    fn reach(&mut self, link: Link, skipped: &'static str) -> Option<Break> {
        match self.expected.take_if(|expected| expected.id <= link.id) {
            Some(expected) if expected != link => {
                let cause = if expected.id < link.id { skipped } else { REWRITTEN };
                Some(Break { id: expected.id, cause })
            }
            _ => {
                self.found.head = link;
                None
            }
        }
    }
}

/// Moving the anchor takes no hashing, so it counts only if a record in the chain names it.
async fn is_vouched_for(db: &Db, ends: &Ends) -> Result<bool> {
    let sql = "SELECT event FROM audit WHERE id = ?1 AND phase = 'change'";
    let event: Option<String> = db.first(sql, cells![ends.pruning], |row| row.get("event")).await?;
    let named = event.as_deref().and_then(prune::anchor_in);
    Ok(named.unwrap_or_default() == ends.anchor)
}
