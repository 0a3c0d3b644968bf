//! Which report a caller wants.

use std::ops::Range;

use checkrein_model::{Timestamp, hint};
use checkrein_store::SpendLine;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const EPOCH: Date = Date::constant(1970, 1, 1);

/// A report, as a caller asks for it. With no dates it is of this month.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct ReportQuery {
    /// One month, such as `2026-03`.
    pub month: Option<String>,
    /// The first UTC day, such as `2026-03-10`.
    pub since: Option<String>,
    /// The day after the last. The default is tomorrow.
    pub until: Option<String>,
    /// Some of `team`, `user`, `model`, `provider`, `agent`, `project`, `day` and `month`, with commas between.
    /// The default is `team,user`.
    pub by: Option<String>,
    /// Only what was billed to this team.
    pub team: Option<String>,
    /// Only this user's.
    pub user: Option<String>,
}

/// What a report's rows can be for.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    Team,
    User,
    Model,
    Provider,
    Agent,
    Project,
    Day,
    Month,
}

impl Grouping {
    const ALL: [Self; 8] = [
        Self::Team,
        Self::User,
        Self::Model,
        Self::Provider,
        Self::Agent,
        Self::Project,
        Self::Day,
        Self::Month,
    ];

    /// Its key in a row.
    pub fn key(self) -> &'static str {
        match self {
            Self::Team => "team",
            Self::User => "user",
            Self::Model => "model",
            Self::Provider => "provider",
            Self::Agent => "agent",
            Self::Project => "project",
            Self::Day => "day",
            Self::Month => "month",
        }
    }

    pub(super) fn name_in(
        self,
        day: i64,
        line: &SpendLine,
        provider: Option<&str>,
    ) -> Option<String> {
        let date =
            |form| Some(Timestamp::from_second(day * 86_400).ok()?.strftime(form).to_string());
        match self {
            Self::Team => line.team.clone(),
            Self::User => Some(line.user.clone()),
            Self::Model => line.model.clone(),
            Self::Provider => provider.map(String::from),
            Self::Agent => line.agent.clone(),
            Self::Project => line.project.clone(),
            Self::Day => date("%F"),
            Self::Month => date("%Y-%m"),
        }
    }
}

/// A query that has been read.
pub struct ReportPlan {
    pub(super) since: Date,
    pub(super) until: Date,
    pub(super) by: Vec<Grouping>,
    pub(super) team: Option<String>,
    pub(super) user: Option<String>,
}

impl ReportPlan {
    pub(super) fn days(&self) -> Range<i64> {
        let [since, until] =
            [self.since, self.until].map(|date| date.duration_since(EPOCH).as_hours() / 24);
        since..until
    }
}

impl ReportQuery {
    /// An error has the field at fault, and the remedy.
    pub fn plan(self, now: Timestamp) -> Result<ReportPlan, (&'static str, String)> {
        let day = |field, text: &String| {
            Date::strptime("%Y-%m-%d", text)
                .map_err(|_| (field, "use a whole day, such as 2026-03-10.".to_owned()))
        };
        let after = |date: Date| date.tomorrow().unwrap_or(date);
        let today = Offset::UTC.to_datetime(now).date();
        let (since, until) = match (&self.month, &self.since, &self.until) {
            (Some(month), None, None) => {
                let first = day("month", &format!("{month}-01"));
                let first =
                    first.map_err(|(field, _)| (field, "write it like 2026-03.".to_owned()))?;
                (first, after(first.last_of_month()))
            }
            (Some(_), ..) => {
                return Err((
                    "month",
                    "it takes the place of `since` and `until`. Keep one.".into(),
                ));
            }
            (None, None, Some(_)) => {
                return Err(("since", "a range with an end needs a start. Add it.".into()));
            }
            (None, since, until) => (
                since.as_ref().map_or(Ok(today.first_of_month()), |it| day("since", it))?,
                until.as_ref().map_or(Ok(after(today)), |it| day("until", it))?,
            ),
        };
        if until <= since {
            return Err((
                "until",
                "the range ends before this day. Give one after `since`.".into(),
            ));
        }
        let mut by = Vec::new();
        for key in self.by.as_deref().unwrap_or("team,user").split(',').map(str::trim) {
            let unknown = || {
                (
                    "by",
                    format!(
                        "`{key}` is not known. {}",
                        hint(key, Grouping::ALL.map(Grouping::key))
                    ),
                )
            };
            let found = Grouping::ALL.into_iter().find(|it| it.key() == key).ok_or_else(unknown)?;
            by.extend((!by.contains(&found)).then_some(found));
        }
        Ok(ReportPlan { since, until, by, team: self.team, user: self.user })
    }
}
