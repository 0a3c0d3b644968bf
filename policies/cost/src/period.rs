//! Periods of the UTC calendar, and a user's or a team's spend within one.

use checkrein_sdk::prelude::*;
use time::{Date, Duration, Month, UtcDateTime};

use crate::ladder::{Standing, Term};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Period {
    Day,
    Week,
    Month,
    Quarter,
    Year,
}

impl Period {
    /// Where the session's user stands in the present period.
    pub fn standing(self) -> Result<Standing<'static>> {
        self.standing_of("user", Account::UserSince, Scope::User)
    }

    /// Where the team that it is billed to stands.
    pub fn team_standing(self) -> Result<Standing<'static>> {
        self.standing_of("team", Account::TeamSince, Scope::Team)
    }

    fn standing_of(
        self,
        spender: &'static str,
        since: fn(i64) -> Account,
        scope: Scope,
    ) -> Result<Standing<'static>> {
        let term = self.holding(context::now()).ok_or("the time is outside the calendar")?;
        let account = since(term.start);
        Ok(Standing {
            spender,
            account,
            spent: Usd(context::spent(account).cost),
            term: Some(term),
            mark: State::new(scope, "approved"),
            // The question belongs to the session that used the model, not to the spender's others.
            unpriced: context::spent(Account::Tree).unpriced_tokens > 0,
            unpriced_approved: State::new(Scope::Tree, "unpriced"),
        })
    }

    fn holding(self, moment: i64) -> Option<Term> {
        let today = UtcDateTime::from_unix_timestamp(moment.div_euclid(1000)).ok()?.date();
        let first_of = |month| Date::from_calendar_date(today.year(), month, 1).ok();
        let (name, first_day) = match self {
            Self::Day => ("today", today),
            Self::Week => {
                let days = today.weekday().number_days_from_monday();
                ("this week", today.checked_sub(Duration::days(days.into()))?)
            }
            Self::Month => ("this month", first_of(today.month())?),
            Self::Quarter => {
                let months = (u8::from(today.month()) - 1) % 3;
                ("this quarter", first_of(today.month().nth_prev(months))?)
            }
            Self::Year => ("this year", first_of(Month::January)?),
        };
        Some(Term { name, start: first_day.midnight().as_utc().unix_timestamp() * 1000 })
    }
}
