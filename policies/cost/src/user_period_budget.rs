use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder};
use crate::period::Period;

/// Limits what one user spends on models in a day, week, month, quarter or year, over all their
/// sessions.
///
/// Thresholds, the cap, `expensive_models` and `downgrade_to` work as in `cost.cost_budget`. An
/// approved threshold holds in each of the user's sessions that this entry governs, until the period
/// ends. Each entry has its own period and approvals, so a daily and a monthly budget can stand
/// side by side.
///
/// A session tree that calls a model with no price is asked once. The cap still applies to the
/// spend that is known.
///
/// ```yaml
/// period: month
/// max_cost_usd: 400
/// ask_thresholds_usd: [200, 300]
/// expensive_models: [opus]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct UserPeriodBudget {
    /// The period, by the UTC calendar. A week starts on Monday.
    pub period: Period,
    /// The cap for one period, in US dollars.
    max_cost_usd: Usd,
    /// Amounts below the cap at which a person must approve going on.
    ask_thresholds_usd: Option<Vec<Usd>>,
    /// If given, the cap stops only models whose name contains one of these, in any letter case.
    expensive_models: Option<Vec<String>>,
    /// The model to go on with at the cap, as `MODEL` or `PROVIDER/MODEL`. This budget does not
    /// limit it.
    #[schemars(extend("format" = "model"))]
    downgrade_to: Option<String>,
}

impl Policy for UserPeriodBudget {
    const NAME: &str = "cost.user_period_cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["expensive_models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        self.ladder().judge(event, &self.period.standing()?)
    }
}

impl UserPeriodBudget {
    pub fn ladder(&self) -> Ladder<'_> {
        Ladder::new(Some(self.max_cost_usd), &self.ask_thresholds_usd, &self.expensive_models)
            .with_downgrade(&self.downgrade_to)
    }
}
