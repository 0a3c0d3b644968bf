use checkrein_sdk::prelude::*;

use crate::ladder::{self, Ladder};
use crate::period::Period;

/// Limits what one user spends on models in a day, over all their sessions.
///
/// It is `cost.user_period_cost_budget` with `period: day`. The spend and the approvals start
/// afresh at midnight UTC.
///
/// ```yaml
/// max_cost_usd: 40
/// ask_thresholds_usd: [20]
/// ```
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct UserDailyBudget {
    /// The cap for one day, in US dollars.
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

impl Policy for UserDailyBudget {
    const NAME: &str = "cost.user_daily_cost_budget";
    const PHASES: &[Phase] = ladder::PHASES;
    const REUSABLE: bool = true;
    const LISTS: &[&str] = &["expensive_models"];
    const ALWAYS: bool = true;
    const OBJECTS_ONLY: bool = true;

    fn check(&self) -> Result<()> {
        self.ladder().check()
    }

    fn evaluate(&self, event: &Event) -> Result<Verdict> {
        self.ladder().judge(event, &Period::Day.standing()?)
    }
}

impl UserDailyBudget {
    fn ladder(&self) -> Ladder<'_> {
        Ladder::new(Some(self.max_cost_usd), &self.ask_thresholds_usd, &self.expensive_models)
            .with_downgrade(&self.downgrade_to)
    }
}
