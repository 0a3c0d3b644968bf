//! How the audit trail is asked for and shown, over REST and by `checkrein audit` alike.

use checkrein_model::{Decision, Phase, Timestamp, hint};
use checkrein_store::{AuditEntry, AuditRecord, TrailQuery, Verification};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::routes::Record;

/// Which records are wanted, as a caller writes it.
#[derive(Default, Deserialize, JsonSchema)]
pub struct AuditFilter {
    /// Only this session's.
    pub session: Option<String>,
    /// Only this type of event, or `change`.
    pub phase: Option<String>,
    /// Only `ALLOW`, `ASK` or `DENY`.
    pub decision: Option<String>,
    /// Only what this policy decided.
    pub policy: Option<String>,
    /// Only this user's decisions, and the changes that they made.
    pub user: Option<String>,
    /// From this RFC 3339 time on, or from the start of this day in UTC.
    pub since: Option<String>,
    /// Before this time or day.
    pub until: Option<String>,
    /// `asc`, or `desc` for newest first, which is the default.
    pub order: Option<String>,
}

/// The field at fault, and the remedy.
type Refusal = (&'static str, String);

impl AuditFilter {
    /// What to ask the store for, apart from the page. A misspelt value is refused, since it would
    /// look like a clean record.
    pub fn query(self) -> Result<TrailQuery, Refusal> {
        let phases = Phase::ALL.map(Phase::name).into_iter().chain([AuditRecord::CHANGE]);
        let phases: Vec<_> = phases.map(|name| (name, name.to_owned())).collect();
        let decisions = [Decision::Allow, Decision::Ask, Decision::Deny].map(|d| (d.name(), d));
        let orders = [("asc", false), ("desc", true)];
        Ok(TrailQuery {
            session: self.session,
            user: self.user,
            policy: self.policy,
            phase: choice("phase", self.phase, &phases)?,
            decision: choice("decision", self.decision, &decisions)?,
            since: moment("since", self.since)?,
            until: moment("until", self.until)?,
            newest_first: choice("order", self.order, &orders)?.unwrap_or(true),
            ..TrailQuery::default()
        })
    }
}

fn choice<T: Clone>(
    field: &'static str,
    given: Option<String>,
    choices: &[(&str, T)],
) -> Result<Option<T>, Refusal> {
    let Some(given) = given else { return Ok(None) };
    let found = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(&given));
    let names = choices.iter().map(|(name, _)| *name);
    let unknown = || (field, format!("this is not known. {}", hint(&given, names)));
    found.map(|(_, value)| Some(value.clone())).ok_or_else(unknown)
}

/// Reads a time, or a day.
pub fn moment(field: &'static str, given: Option<String>) -> Result<Option<Timestamp>, Refusal> {
    let read = |text: String| text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
    let remedy = "use a time such as 2026-03-10T12:00:00Z, or a day such as 2026-03-10.";
    given.map(read).transpose().map_err(|_| (field, remedy.into()))
}

/// A stored decision or change.
#[derive(Serialize, JsonSchema)]
pub struct ChainedRecord {
    /// Ids rise in the order of the commits.
    id: i64,
    #[serde(flatten)]
    record: Record,
    /// SHA-256 of the hash before it and of its stored fields.
    hash: String,
}

impl From<AuditEntry> for ChainedRecord {
    fn from(AuditEntry { link, record }: AuditEntry) -> Self {
        Self { id: link.id, record: record.into(), hash: link.hash }
    }
}

/// What a verification found.
#[derive(Serialize, JsonSchema)]
pub struct ChainReport {
    /// Whether every record is as it was stored.
    whole: bool,
    /// How many records were sound, up to any break.
    records: u64,
    /// The last sound record, as `ID:HASH`. Keep it elsewhere, and send it later as `expect`.
    head: String,
    /// The last record that was pruned.
    anchor: Option<String>,
    /// The id of the first record that cannot be trusted, or that is missing.
    broken_at: Option<i64>,
    /// What is wrong with it.
    cause: Option<&'static str>,
}

impl From<Verification> for ChainReport {
    fn from(Verification { records, anchor, head, broken }: Verification) -> Self {
        let (broken_at, cause) = broken.map(|broken| (broken.id, broken.cause)).unzip();
        let anchor = anchor.map(|anchor| anchor.to_string());
        Self { whole: cause.is_none(), records, head: head.to_string(), anchor, broken_at, cause }
    }
}
