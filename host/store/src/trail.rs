//! Reading, verifying and pruning the audit trail.

use std::collections::HashMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use checkrein_model::{Decision, Timestamp};

use crate::{AuditRecord, RecordKind, Result, SpendLine, Viewer};

/// A record with its place in the chain.
#[derive(Clone, Debug)]
pub struct AuditEntry {
    /// Its id and hash.
    pub link: Link,
    /// What it says.
    pub record: AuditRecord,
}

/// A place in the chain, written `ID:HASH`. The start is id 0, with an empty hash.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    /// The record's id. Ids rise in the order of the commits.
    pub id: i64,
    /// SHA-256 of the hash before it and of all its stored fields, in hexadecimal.
    pub hash: String,
}

impl fmt::Display for Link {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.id, self.hash)
    }
}

impl FromStr for Link {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let link = text.split_once(':').and_then(|(id, hash)| {
            Some(Self { id: id.parse().ok()?, hash: hex::encode(hex::decode(hash).ok()?) })
        });
        link.filter(|link| *link == Self::default() || link.id > 0 && link.hash.len() == 64)
            .ok_or("this is not `ID:HASH`. Give the head that an earlier verification reported.")
    }
}

/// Which records are wanted. Every condition that is given must hold.
#[derive(Clone, Debug, Default)]
pub struct TrailQuery {
    /// Only the records of the sessions that they see, whoever caused them.
    pub viewer: Option<Viewer>,
    /// Only those that were billed to this team.
    pub team: Option<String>,
    /// Only this session's.
    pub session: Option<String>,
    /// Only this user's decisions, and the changes that they made.
    pub user: Option<String>,
    /// Only this phase.
    pub phase: Option<RecordKind>,
    /// Only this decision.
    pub decision: Option<Decision>,
    /// Only what this policy decided.
    pub policy: Option<String>,
    /// From this moment on.
    pub since: Option<Timestamp>,
    /// Before this moment.
    pub until: Option<Timestamp>,
    /// Only those that have a gauge or a model's reply.
    pub charted: bool,
    /// Only those in which a policy ran in shadow mode.
    pub shadowed: bool,
    /// Whether the order is by falling id.
    pub newest_first: bool,
    /// The `next` of the page before.
    pub after: Option<i64>,
    /// The most records on the page. It holds fewer if they are large.
    pub limit: u32,
}

/// Some records.
#[derive(Debug, Default)]
pub struct TrailPage {
    /// The records.
    pub entries: Vec<AuditEntry>,
    /// Where to go on, if there are more.
    pub next: Option<i64>,
}

/// The result of verifying the hash chain.
#[derive(Clone, Debug, Default)]
pub struct Verification {
    /// How many records were sound, up to any break.
    pub records: u64,
    /// The last record that was pruned, if one was.
    pub anchor: Option<Link>,
    /// The last sound record.
    pub head: Link,
    /// The first fault.
    pub broken: Option<Break>,
}

/// A fault in the chain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Break {
    /// The first record that cannot be trusted, or that is missing.
    pub id: i64,
    /// What is wrong with it.
    pub cause: &'static str,
}

/// How many actions met an objection, and what people answered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outcomes {
    /// Those that were denied, by a policy or for want of a yes.
    pub denials: u64,
    /// Those that raised a question.
    pub questions: u64,
    /// The questions that a person accepted at a server.
    pub approved: u64,
    /// Those that a person declined there.
    pub declined: u64,
}

/// How much a pruning removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pruned {
    /// Audit records.
    pub records: usize,
    /// Approvals that had their outcome.
    pub approvals: usize,
    /// The memos and masked originals of sessions that had ended.
    pub leftovers: usize,
}

/// The part of a [`Store`](crate::Store) that looks after the audit trail. No method keeps
/// decisions waiting for longer than one small batch.
#[async_trait::async_trait]
pub trait Trail: Send + Sync {
    /// One page of records.
    async fn trail(&self, query: TrailQuery) -> Result<TrailPage>;

    /// The id of the last record.
    async fn last_record(&self) -> Result<i64>;

    /// How many denials each of these sessions has had.
    async fn denials_in(&self, sessions: Vec<String>) -> Result<Vec<u64>>;

    /// How many denials each policy, or the host, has made in the sessions that a viewer sees, or in all.
    async fn denials(
        &self,
        viewer: Option<Viewer>,
        since: Timestamp,
    ) -> Result<Vec<(Option<String>, u64)>>;

    /// What came of the actions of some days, counted from 1970, on each day and line. The lines have their
    /// model only `with_models`, since that takes reading each event.
    async fn outcomes(
        &self,
        viewer: Option<Viewer>,
        days: Range<i64>,
        with_models: bool,
    ) -> Result<HashMap<(i64, SpendLine), Outcomes>>;

    /// Recomputes every hash. The chain must also pass through `expected`, a head from earlier.
    async fn verify_trail(&self, expected: Option<Link>) -> Result<Verification>;

    /// Removes the records up to the first that is not older than `cut`, and what else ended before
    /// it. The trail gets a record of each batch.
    async fn prune(&self, cut: Timestamp) -> Result<Pruned>;
}
