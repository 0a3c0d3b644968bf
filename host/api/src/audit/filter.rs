//! A caller's filter, read into a query for the store.

use checkrein_model::{Decision, Timestamp, hint};
use checkrein_store::{RecordKind, TrailQuery};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Which records are wanted, as a caller writes it.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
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
    /// Only what was billed to this team, and the changes to it.
    pub team: Option<String>,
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
    /// What to ask the store for, apart from the page. A misspelt value is refused, since its empty
    /// result would look as if nothing had happened.
    pub fn query(self) -> Result<TrailQuery, Refusal> {
        let phases: Vec<_> = RecordKind::all().map(|kind| (kind.name(), kind)).collect();
        let decisions = [Decision::Allow, Decision::Ask, Decision::Deny].map(|d| (d.name(), d));
        let orders = [("asc", false), ("desc", true)];
        Ok(TrailQuery {
            session: self.session,
            user: self.user,
            team: self.team,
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
